/** Keeps secrets out of results: the values of secret-named variables, the passwords of git remotes, and private keys. */
import { MASK, withoutValues } from "../base/format.ts";

const NAMES_SECRET =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|KEY|CREDENTIAL)S?(_|$)|(^|_)(PASS|PAT)(_|$)|[A-Z]_PWD$|_AUTH$|^(BW|OP)_SESSION|WEBHOOK/i;
const NAMES_OTHER =
  /(?<!WEBHOOK)_(URL|URI|FILE|PATH|DIR|NAME|HOST|TYPE|REGION|PROVIDER|STORE|HEADER|PREFIX)$|^GIT_CONFIG_KEY|(CACHE|PARTITION|PRIMARY|SORT|ROUTING)_KEY$/i;
/** A path, a number, a switch, or code that gets the value from elsewhere. */
const NO_SECRET =
  /^(~|\.\.?)?\/([a-z]+|Users)\/|^(~|\.\.?)\/|^[A-Z]:\\|^\$[{(A-Z_\d]|^`.*`$|^[a-z_][\w.]*\(.*\)$|^(\d{0,7}|true|false|yes|no)$/;
/** Such a value also stands in ordinary text, so it is masked only beside its name. */
const TOO_COMMON = /^(.{0,7}|[a-z]{1,11}|\d{1,11})$/i;
const LONG_LINE = 16;

/** Not a placeholder such as `{password}`. */
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,200}:)(?!\$?\{\w*\}@)([^\s/@]{1,500})(?=@)/g;
const IN_CONNECTION_STRING = /((?:^|;) ?(?:password|pwd|\w*key|\w*secret|\w*signature)=)([^;]+)/gi;
/** What must stay is the first group. A long user name is a token. */
const IN_GIT_CONFIG = [
  /(\b(?:(?:push)?(?:url|insteadof) ?= ?|url[ .]"?)https?:\/\/)(?:([^\s:/@]{0,19}:)[^\s/]{1,500}|[^\s:/@]{20,500}(?::[^\s/]{0,500})?)(?=@)/gi,
  /(\bsmtppass ?= ?)()\S.*/gi,
  /((?:\ttoken = |\b(?:github|gitlab)\.token=))()(?=[\w-]{0,200}\d)[\w-]{16,200}$/gm,
  /(\bextraheader ?= ?"?authorization: \w+ )()[\w.+/=~-]+/gi,
];
const IN_OUTPUT =
  /(\bhttps?:\/\/)(?:([^\s:/@]{0,19}:)(?!\$?\{\w*\}@)[^\s/]{1,500}|[^\s:/@]{20,500}(?::[^\s/]{0,500})?)(?=@)/g;
/** Also behind what grep, diff or `cat -n` put in front of a line. */
const VARIABLE_LINE =
  /^((?:[^\s=]{0,300}[:-]|[<>+]| {0,6}\d+\t)?[ \t]{0,40}(?:- )?(?:export |declare -x )?([A-Za-z_]\w{0,100})=["']?)(.*?)(?=["']?$)/gm;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.{0,20000}?(?:-----END|$)/gs;
const KEY_LINE = /(?<![\w+/\\])(\\n)?[A-Za-z\d+/]{40,}=*/g;

function isSecret(name: string, value: string): boolean {
  return NAMES_SECRET.test(name) && !NAMES_OTHER.test(name) && !NO_SECRET.test(value);
}

/** The secret values among `NAME=value` pairs, the longest first. */
export function secretsAmong(assignments: Iterable<string>): string[] {
  const values = [...assignments].flatMap((assignment) => {
    const [, name = "", value = ""] = /^(\w+)=(.*)$/s.exec(assignment) ?? [];
    const inside = [URL_PASSWORD, ...(value.includes(";") ? [IN_CONNECTION_STRING] : [])];
    if (!isSecret(name, value))
      return inside.flatMap((pattern) => [...value.matchAll(pattern)].map((found) => found[2] as string));
    return value.includes("\n")
      ? value.split(/\r?\n/).filter((line) => line.length >= LONG_LINE && line[0] !== "-")
      : value;
  });
  return values.sort((a, b) => b.length - a.length);
}

export class Masks {
  #values: string[] = [];
  readonly #showsKeys: boolean;

  /** A user who has opened sensitive files means their keys to be read. */
  constructor({ showsKeys }: { showsKeys: boolean }) {
    this.#showsKeys = showsKeys;
  }

  learn(secrets: readonly string[]): void {
    const all = new Set([...this.#values, ...secrets.filter((value) => !TOO_COMMON.test(value))]);
    this.#values = [...all].sort((a, b) => b.length - a.length);
  }

  /** For any result. Example passwords in source files stay, as they must be editable. */
  inText(text: string): string {
    let masked = withoutValues(text, this.#values);
    for (const pattern of IN_GIT_CONFIG) masked = masked.replace(pattern, `$1$2${MASK}`);
    return this.#showsKeys ? masked : masked.replace(PRIVATE_KEY, (key) => key.replace(KEY_LINE, `$1${MASK}`));
  }

  /** For what a program has printed. */
  inOutput(text: string): string {
    return this.inText(text)
      .replace(IN_OUTPUT, `$1$2${MASK}`)
      .replace(URL_PASSWORD, `$1${MASK}`)
      .replace(VARIABLE_LINE, (line, start: string, name: string, value: string) =>
        name === name.toUpperCase() && isSecret(name, value) ? start + MASK : line,
      );
  }
}
