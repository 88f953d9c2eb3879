// What the user is looking at. It is kept in the address's fragment, so that a reload, the back button and a copied
// link all lead to the same view.
//
//   tab     the view                      entity  the selected entity's id
//   search  what the entity list shows    offset  that list's page
//   open    the entities unfolded in it   system  the selected system's id
//   frame   the chosen frame's number     zoom    the part of that frame which the timeline shows

let place = {};

function readAddress() {
  place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function addressWith(changes) {
  const members = Object.entries({ ...place, ...changes }).filter(([, value]) => (value ?? "") !== "");
  return `#${new URLSearchParams(members)}`;
}

// Changes the view without adding to the browser's history. Null removes a member.
function goTo(changes) {
  history.replaceState(null, "", addressWith(changes));
  readAddress();
  draw();
}

// A link to another view. `focus` is the id of the element there that the keyboard goes on from.
function link(changes, { focus, ...attributes }, ...children) {
  const onclick = focus && (() => focusWhenDrawn(focus));
  return html("a", { href: addressWith(changes), onclick, ...attributes }, children);
}
