// Describes elements, and patches the document to match a description. An element that stays is never made again,
// so focus, selection and scrolling survive each redraw. Names reach the document only as text nodes and attribute
// values, never as markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

// Children may be nested in lists, and falsy ones are dropped. Among siblings, the attribute `key` says which
// element a description is of; those without one are matched in order.
function element(namespace, tag, { key, ...attributes }, children) {
  return { namespace, tag, key, attributes, children: children.flat(Infinity).filter(Boolean) };
}

const html = (tag, attributes, ...children) => element(null, tag, attributes, children);
const svg = (tag, attributes, ...children) => element(SVG_NAMESPACE, tag, attributes, children);

// An attribute that is null, undefined or false is absent, except that ARIA spells false out.
function patchAttribute(node, name, value, before) {
  if (name.startsWith("on")) {
    node[name] = value ?? null;
  } else if (node.isBeingEdited && (name === "checked" || name === "value")) {
    // What the user has typed or chosen stays until it is committed or abandoned.
  } else if (name === "checked") {
    node.checked = Boolean(value);
  } else if (name === "value") {
    if (node.value !== String(value ?? "")) {
      const wasSelected = node.selectionStart === 0 && node.selectionEnd === node.value.length;
      node.value = value ?? "";
      // Typing then still replaces a value that changes in every frame.
      if (wasSelected && node === document.activeElement) {
        node.select();
      }
    }
  } else if (value !== before) {
    if (value === undefined || value === null || (value === false && !name.startsWith("aria-"))) {
      node.removeAttribute(name);
    } else {
      node.setAttribute(name, value);
    }
  }
}

function patchElement(node, description) {
  const before = node.description?.attributes ?? {};
  node.description = description;
  // Children come first, as a select needs its options before its value.
  patchChildren(node, description.children);
  for (const name of Object.keys({ ...before, ...description.attributes })) {
    patchAttribute(node, name, description.attributes[name], before[name]);
  }
}

function patchChildren(parent, children) {
  const identity = (child) => (child?.tag ? `${child.tag} ${child.key ?? child.attributes.id ?? ""}` : "");
  const spare = new Map();
  for (let node = parent.lastChild; node; node = node.previousSibling) {
    addTo(spare, identity(node.description), node);
  }
  const nodes = children.map((child) => spare.get(identity(child))?.pop() ?? (
    !child.tag ? document.createTextNode("")
    : child.namespace ? document.createElementNS(child.namespace, child.tag)
    : document.createElement(child.tag)));
  [...spare.values()].flat().forEach((node) => node.remove());
  let next = parent.firstChild;
  nodes.forEach((node, i) => {
    if (children[i].tag) {
      patchElement(node, children[i]);
    } else if (node.data !== String(children[i])) {
      node.data = children[i];
    }
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  });
}

// Adds an item to the list that a map holds under a key.
function addTo(map, key, item) {
  (map.get(key) ?? map.set(key, []).get(key)).push(item);
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
