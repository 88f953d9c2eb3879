// Answers the explorer's requests (docs/explorer-api.md) from the sample of entities that a report holds.

let sample;

// Turns a component as report_contents.c writes it into one as the server gives it.
function unpackComponent({ values = [], off, ...component }) {
  const fields = values.map(([field, item, index, kind, text, alive]) => {
    const name = index < 0 ? field : `${field}[${index}]`;
    const value = kind === "entity" && text === "null" ? null : text;
    return { path: item < 0 ? name : `[${item}].${name}`, field, index, kind, value, alive: Boolean(alive) };
  });
  return { ...component, enabled: !off, fields };
}

function indexSample() {
  const entities = report.entities.map((entity) => ({ ...entity, components: entity.components.map(unpackComponent) }));
  entities.sort((a, b) => parseInt(a.id.slice(1)) - parseInt(b.id.slice(1)));
  const byId = new Map(entities.map((entity) => [entity.id, entity]));
  const families = new Map(report.families.map(([id, shown, all]) => [id, { shown, all }]));
  const resources = report.resources.map(unpackComponent).sort((a, b) => a.name.localeCompare(b.name));
  for (const { fields } of [...resources, ...entities.flatMap((entity) => entity.components)]) {
    for (const value of fields.filter(({ kind }) => kind === "entity")) {
      Object.assign(value, { name: byId.get(value.value)?.name, isLeftOut: value.alive && !byId.has(value.value) });
    }
  }
  return { entities, byId, families, resources };
}

function sampleRow(entity) {
  const components = entity.components.map(({ name }) => name);
  const children = sample.families.get(entity.id)?.all ?? 0;
  return { ...entity, components, children, disabled: components.includes("cvy_disabled") };
}

function referencesTo(id) {
  const via = (entity) => entity.components.flatMap(({ name, fields }) =>
    fields.filter(({ kind, value }) => kind === "entity" && value === id).map(({ field }) => `${name}.${field}`));
  return sample.entities.map((entity) => ({ ...entity, via: [...new Set(via(entity))] })).filter((e) => e.via.length);
}

function listSample({ q, parent, refers, offset, limit }) {
  const family = sample.families.get(parent);
  const found = q ? searchEntities(sample.entities, q)
    : refers ? referencesTo(refers)
    : parent ? (family?.shown ?? []).map((id) => sample.byId.get(id))
    : sample.entities.filter((entity) => !sample.byId.has(entity.parent));
  const leftOut = family ? family.all - found.length : 0;
  return { total: found.length, offset, leftOut, entities: found.slice(offset, offset + limit).map(sampleRow) };
}

function sampleEntity(id) {
  const entity = sample.byId.get(id);
  if (!entity) {
    return { error: `${id} is not in this report.` };
  }
  const ancestors = [];
  for (let above = sample.byId.get(entity.parent); above; above = sample.byId.get(above.parent)) {
    ancestors.push(sampleRow(above));
  }
  return { ...sampleRow(entity), components: entity.components, ancestors: ancestors.reverse() };
}

// The schedule, the frames and the tables are members of the report itself.
function answerFromReport(path, parameters) {
  sample ??= indexSample();
  return path === "entities" ? listSample(parameters)
    : path === "entity" ? sampleEntity(parameters.id)
    : path === "resources" ? sample
    : report;
}
