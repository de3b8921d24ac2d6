// Elements are only ever built here, from text nodes, so no text can become markup.

const TOAST_MS = 6000;

const drawn = new WeakMap();
let toastTimer;

export const byId = (id) => document.getElementById(id);

/** Build an element. `on…` properties are listeners; empty children are left out. */
export function element(tag, { style = {}, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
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
export const button = (className, label, onclick) => element("button", { type: "button", className, onclick }, label);
export const quietButton = (label, onclick) => button("quiet", label, onclick);
export const row = (...children) => element("div", { className: "row" }, children);

export const notice = (tone, message, action) =>
  element(
    "p",
    { className: `notice ${tone}`, role: tone === "error" ? "alert" : null },
    element("span", {}, message),
    action,
  );

export const emptyState = (title, advice, ...rest) =>
  element("div", { className: "empty" }, element("h2", {}, title), element("p", {}, advice), rest);

export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(form)));
  });
}

/** Make these the children, in order. Those already in place are not touched, so they keep focus and clicks. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** Fill a node only if what it shows has changed, so that a poll never replaces a button mid-click. */
export function redraw(node, state, build) {
  const key = JSON.stringify(state);
  if (drawn.get(node) !== key) fill(node, ...build());
  drawn.set(node, key);
}

/** A <details> element whose content is built when it is first opened. */
export function fold(label, build) {
  const details = element("details", {}, element("summary", {}, label));
  details.addEventListener("toggle", () => details.append(element("div", { className: "stack" }, build())), {
    once: true,
  });
  return details;
}

export function toast(message, action) {
  fill(byId("toast"), element("span", {}, message), action);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_MS);
}

/** Wraps a listener so that its errors are shown as a toast. */
export const reporting = (act) => async (event) => {
  try {
    await act(event);
  } catch (error) {
    toast(error.message);
  }
};

/** Resolves to whether the user agreed. */
export function confirmed(title, consequence, verb) {
  const dialog = byId("confirm");
  fill(byId("confirm-title"), title);
  fill(byId("confirm-text"), consequence);
  fill(byId("confirm-yes"), verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
