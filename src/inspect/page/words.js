// Numbers as words, and the small elements that every view uses.

const NUMBER_FORMAT = new Intl.NumberFormat("en");
const count = (value) => NUMBER_FORMAT.format(value);
const counted = (value, one, many = one + "s") => `${count(value)} ${value === 1 ? one : many}`;
const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;
const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));

function scaled(value, base, units, digits) {
  const power = value < base ? 0 : Math.min(Math.floor(Math.log(value) / Math.log(base)), units.length - 1);
  return `${rounded(value / base ** power, digits)} ${units[power]}`;
}

const time = (nanoseconds, digits = 3) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"], digits);
const bytes = (size) => scaled(size, 1024, ["B", "KiB", "MiB", "GiB"], 3);

function shownOf(shown, all, one, many) {
  return shown < all ? `${count(shown)} of ${counted(all, one, many)} shown, ${count(all - shown)} left out`
    : counted(all, one, many);
}

const chip = (text, kind = "") => html("span", { class: `chip ${kind}` }, text);
const quiet = (...text) => html("span", { class: "quiet" }, text);
const note = (...text) => html("p", { class: "note" }, text);
const numberCell = (text, kind = "") => html("td", { class: `number ${kind}` }, text);
const heading = (text, kind = "") => html("th", { class: kind, scope: "col" }, text);

function meterCell(part, whole) {
  const bar = html("i", { style: `width:${whole ? (100 * part) / whole : 0}%` });
  return html("td", { class: "wide" }, html("div", { class: "meter" }, bar));
}

// A button that is not `enabled` keeps the focus, which one that is disabled would lose.
function button(text, action, { enabled = true, label, ...attributes } = {}) {
  const state = { "aria-disabled": !enabled || null, "aria-label": label, title: label };
  return html("button", { type: "button", ...state, ...attributes, onclick: enabled ? action : null }, text);
}

// Returns a handler by which a control shows the user's choice until `commit` has sent it and the answer is in.
function committing(commit) {
  return async ({ target }) => {
    target.isBeingEdited = true;
    await commit(target);
    target.isBeingEdited = false;
    draw();
  };
}

function checkbox(label, checked, action) {
  const onchange = committing((box) => action(box.checked));
  return html("input", { type: "checkbox", "aria-label": label, title: label, checked, onchange });
}

function panel(id, title, ...children) {
  return html("section", { id, class: "panel" }, title && html("h2", {}, title), children);
}

const textRuler = document.createElement("canvas").getContext("2d");
textRuler.font = "12px system-ui, sans-serif";
const widthOf = (text) => textRuler.measureText(text).width;

function shortened(text, width) {
  const characters = [...text].slice(0, Math.max(0, width / 3));
  let result = characters.join("") === text ? text : characters.join("") + "…";
  while (widthOf(result) > width && characters.pop()) {
    result = characters.join("") + "…";
  }
  return result;
}
