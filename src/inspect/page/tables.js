// The largest tables, with their rows and memory.

function drawTables() {
  const answer = ask("tables", "tables");
  if (!answer?.tables) {
    return panel("tables", "Tables", note(answer?.error ?? "Loading…"));
  }
  const { tables, tableCount, tableBytes } = answer;
  const typeLink = (name) => link({ tab: "entities", search: `has:${name}`, offset: null },
    { class: `chip ${name === "cvy_prefab" ? "marked" : ""}`, focus: "search" }, name);
  const headings = [heading("Components"), heading("Rows", "number"), heading("Capacity", "number wide"),
    heading("Memory", "number"), heading("Share", "wide")];
  return panel(
    "tables", ["Tables ", quiet(`${shownOf(tables.length, tableCount, "table")} · ${bytes(tableBytes)}`)],
    html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, tables.map((table) => html(
      "tr", {},
      html("td", { class: "name" }, table.types.length ? table.types.map(typeLink) : quiet("none")),
      numberCell(count(table.rows)), numberCell(count(table.capacity), "wide"), numberCell(bytes(table.bytes)),
      meterCell(table.bytes, tableBytes),
    )))),
  );
}
