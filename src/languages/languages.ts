import { c } from "./c/c.ts";
import { cpp } from "./cpp/cpp.ts";
import { csharp } from "./csharp/csharp.ts";
import { dart } from "./dart/dart.ts";
import { go } from "./go/go.ts";
import { java } from "./java/java.ts";
import { javascript } from "./javascript/javascript.ts";
import { kotlin } from "./kotlin/kotlin.ts";
import type { Language } from "./language.ts";
import { lua } from "./lua/lua.ts";
import { markdown } from "./markdown/markdown.ts";
import { php } from "./php/php.ts";
import { python } from "./python/python.ts";
import { ruby } from "./ruby/ruby.ts";
import { rust } from "./rust/rust.ts";
import { shell } from "./shell/shell.ts";
import { svelte } from "./svelte/svelte.ts";
import { swift } from "./swift/swift.ts";
import { tsx, typescript } from "./typescript/typescript.ts";
import { vue } from "./vue/vue.ts";
import { zig } from "./zig/zig.ts";

export const LANGUAGES = [
  typescript,
  tsx,
  javascript,
  python,
  c,
  cpp,
  rust,
  go,
  ruby,
  lua,
  zig,
  php,
  csharp,
  java,
  kotlin,
  swift,
  dart,
  vue,
  svelte,
  shell,
  markdown,
];

const BY_FILE = new Map(LANGUAGES.flatMap((language) => language.files.map((ending) => [ending, language])));

export function languageOf(fileName: string): Language | undefined {
  return BY_FILE.get(fileName) ?? BY_FILE.get(fileName.slice(fileName.lastIndexOf(".")).toLowerCase());
}

/** As `languageOf`, but not for documents. */
export function codeLanguageOf(fileName: string): Language | undefined {
  const language = languageOf(fileName);
  return language?.isProse ? undefined : language;
}

/** Its name in settings, and to a language server. */
export function keyOfLanguage({ name }: Pick<Language, "name">): string {
  return name.toLowerCase().replace("++", "pp").replace("#", "sharp");
}

const PROSE_OR_DATA =
  /\.(md|markdown|txt|rst|adoc|pot?|json[cl5]?|ya?ml|toml|ini|cfg|lock|sum|[ct]sv|log|map|snap|patch|diff|svg|png|jpe?g|gif|webp|ico|mp[34]|wav|pdf|docx|xlsx|zip|gz|jar|wasm|woff2?|[ot]tf|bin|so|dll|exe|min\.js)$|^\.|^(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGES|CHANGELOG|NEWS|README|MAINTAINERS|CREDITS|CODEOWNERS)[^.]*$/i;

/** Whether a file may hold code, in a language that Haft knows or not. */
export function isProgramText(fileName: string): boolean {
  return !PROSE_OR_DATA.test(fileName);
}

/** Whether it is a file that others import, in a language that Haft has no grammar for. */
export function isUnparsedSource(fileName: string): boolean {
  return /\.(astro|mdx|s?css|sass|less|styl|scala|groovy|exs?|hs|ml|pyx|pm|r|jl|proto|graphql)$/i.test(fileName);
}

/** Whether it is source code, with a grammar or without. */
export function isSource(fileName: string): boolean {
  return codeLanguageOf(fileName) !== undefined || isUnparsedSource(fileName);
}

export function dataFormatOf(fileName: string): "json" | "yaml" | "toml" | undefined {
  return /\.jsonc?$/i.test(fileName)
    ? "json"
    : /\.ya?ml$/i.test(fileName)
      ? "yaml"
      : /\.toml$/i.test(fileName)
        ? "toml"
        : undefined;
}
