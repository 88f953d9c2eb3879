// The rules for the page's scripts and for their tests. tools/lint runs ESLint with them from the project's root.
import js from "@eslint/js";
import globals from "globals";
import { readdirSync, readFileSync } from "node:fs";

const PAGE = "src/inspect/page";
const sources = new Map(readdirSync(PAGE).filter((name) => name.endsWith(".js"))
  .map((name) => [`${PAGE}/${name}`, readFileSync(`${PAGE}/${name}`, "utf8")]));
const declaredIn = (text) => [...text.matchAll(/^(?:async )?(?:function|const|let) (\w+)/gm)].map(([, name]) => name);

// The page's scripts are joined into one module, so each sees the top-level names of the others.
function pageScript(path) {
  const others = [...sources].filter(([other]) => other !== path).map(([, text]) => text);
  const exported = declaredIn(sources.get(path)).filter((name) =>
    others.some((text) => RegExp(`\\b${name}\\b`).test(text)));
  const shared = Object.fromEntries(others.flatMap(declaredIn).map((name) => [name, "readonly"]));
  return {
    files: [path],
    // As a script, a file that declares one of the shared names again breaks the rule no-redeclare.
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...shared } },
    rules: {
      "no-unused-vars": ["error", { varsIgnorePattern: `^(${exported.join("|")})$` }],
      // Names must reach the document only as text.
      "no-restricted-properties": ["error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property }))],
    },
  };
}

export default [
  js.configs.recommended,
  {
    rules: {
      curly: "error", eqeqeq: "error", "max-len": ["error", 120], "no-eval": "error", "no-var": "error", semi: "error",
    },
  },
  ...[...sources.keys()].map(pageScript),
  { files: ["tests/page/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
