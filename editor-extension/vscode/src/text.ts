/** Keeps VS Code from making an icon of "$(name)" or a link of "[words](address)". */
export function literal(text: string): string {
  return text.replace(/([$\]])\(/g, "$1 (");
}
