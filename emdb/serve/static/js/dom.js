// Elements are only ever built here, from text nodes, so no text can become markup.

const TOAST_MS = 5000;

export const byId = (id) => document.getElementById(id);

/** Build an element. `on…` properties are listeners; empty children are left out. */
export function element(tag, { style = {}, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

export const text = (className, content, tag = "span") => element(tag, { className, dir: "auto" }, content);
export const percent = (fraction) => `${fraction * 100}%`;
export const skeleton = () => element("div", { className: "skeleton" });
export const quietButton = (label, onclick) => element("button", { className: "quiet", onclick }, label);

export const notice = (tone, message) =>
  element("p", { className: `notice ${tone}`, role: tone === "error" ? "alert" : null }, message);

export const emptyState = (title, advice) =>
  element("div", { className: "empty" }, element("h2", {}, title), element("p", {}, advice));

export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(form)));
  });
}

let toastTimer;
export function toast(message) {
  fill(byId("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_MS);
}
