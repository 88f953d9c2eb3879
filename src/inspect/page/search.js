// Searches a report's entities, in the language of the explorer's server (docs/explorer-api.md).

const COMPARISONS = {
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const unquoted = (text) => text.replace(/^"(.*)"$/s, "$1");
const isId = (text) => /^#?\d+(\.\d+)?$/.test(text);

// The `#` and the generation may be left out.
const namesEntity = (text, id) => isId(text) && `${id}.`.startsWith(`#${text.replace("#", "")}.`);

// Integers stay exact beyond 2^53. Returns null for what is no number.
function numberIn(text) {
  if (/^-?\d{16,}$/.test(text)) {
    return BigInt(text);
  }
  const number = Number(text.replace(/^(-?)inf$/, "$1Infinity"));
  return text === "" || Number.isNaN(number) ? null : number;
}

function valueMatches({ kind, value }, operator, wanted) {
  if (kind === "entity") {
    const isSame = value ? namesEntity(wanted, value) : wanted === "null";
    return operator === "=" ? isSame : operator === "!=" && !isSame;
  }
  const [a, b] = [numberIn(value), numberIn(wanted)];
  if (kind !== "text" && a !== null && b !== null) {
    return COMPARISONS[operator](a < b ? -1 : a > b ? 1 : 0, 0);
  }
  return (kind === "text" || operator.endsWith("=") && !/[<>]/.test(operator)) &&
    COMPARISONS[operator](value, unquoted(wanted));
}

// A value answers to its field or its path, alone or behind its component. A bare value answers to its component.
function valueNames(component, { field, index, path }) {
  const names = [field, `${field}[${index}]`, path];
  const bare = field === "value" ? [component, `${component}[${index}]`] : [];
  return [...names, ...names.map((name) => `${component}.${name}`), ...bare].map((name) => name.toLowerCase());
}

// Returns a test of an entity.
function parseCondition(condition) {
  const text = unquoted(condition).toLowerCase();
  const isNamed = (part) => (entity) => entity.name.toLowerCase().includes(unquoted(part.trim()));
  const has = (type) => (entity) => entity.components.some(({ name }) => name.toLowerCase() === unquoted(type.trim()));
  const [, field, operator, wanted] = /^([^<>=!"]+?)\s*(<=|>=|!=|==?|<|>)\s*(.+)$/s.exec(condition) ?? [];
  if (text.startsWith("name:")) {
    return isNamed(text.slice(5));
  }
  if (text.startsWith("has:")) {
    return has(text.slice(4));
  }
  if (operator) {
    return (entity) => entity.components.some(({ name, fields }) => fields.some((value) =>
      valueNames(name, value).includes(field.toLowerCase()) &&
      valueMatches(value, operator.replace("==", "="), wanted)));
  }
  if (text.startsWith("#") && isId(text)) {
    return (entity) => namesEntity(text, entity.id);
  }
  return (entity) => namesEntity(text, entity.id) || isNamed(text)(entity) || has(text)(entity);
}

function searchEntities(entities, search) {
  // An `and` joins conditions unless it lies between quotes.
  const tests = search.trim().split(/\s+and\s+(?=(?:[^"]*"[^"]*")*[^"]*$)/i).map(parseCondition);
  const isExact = (entity) => namesEntity(search.trim(), entity.id);
  return entities.filter((entity) => tests.every((test) => test(entity))).sort((a, b) => isExact(b) - isExact(a));
}
