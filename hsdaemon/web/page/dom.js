// Every text reaches the page through `say`, so none can become markup.

export const $ = (selector, root = document) => root.querySelector(selector);

export const clone = (template) => $(`template#${template}`).content.firstElementChild.cloneNode(true);

export function say(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text;
}

/** Keep one copy of `template` in `parent` for each item, and `show` the item in it. */
export function list(parent, template, items, show = say) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, at) => show(parent.children[at] ?? parent.appendChild(clone(template)), item));
}

export function fill(meter, share) {
  meter.style.width = `${100 * (share ?? 0)}%`;
}
