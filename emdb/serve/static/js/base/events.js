// The page's event bus.

const hub = new EventTarget();

export const announce = (name, detail) => hub.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => hub.addEventListener(name, (event) => listener(event.detail));
