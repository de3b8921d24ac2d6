// Numbers as people read them.

export function formatTime(timeS) {
  const whole = Math.floor(timeS);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const pad = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export const formatSpan = (span) => `${formatTime(span.start_s)}–${formatTime(span.end_s)}`;

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
