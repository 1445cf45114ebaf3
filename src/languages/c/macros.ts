/** The grammar cannot expand macros, and those that decorate a declaration derail it. This blanks the usual forms. */
import { blank } from "../language.ts";

const NAME = String.raw`_*[A-Z][A-Z\d]*(?:_[A-Z\d]*)+\b`;
const ARGUMENTS = String.raw`\((?:[^(){};]|\([^(){};]*\)){0,1000}\)`;
const USE = `${NAME}(?:${ARGUMENTS})?`;
const STARTS_DECLARATION = String.raw`^[ \t]{0,40}(?!(?:else|return|do|case|new|throw|co_\w+)\b)`;
const LINUX_ATTRIBUTE =
  "init|exit|initdata|initconst|user|iomem|percpu|rcu|force|must_check|maybe_unused|always_unused|always_inline|read_mostly|ro_after_init|packed|weak|cold|sched|visible|net_init|net_exit";

/** In each, the first group stays and the rest goes. */
const DECORATIONS = [
  // class API Name {
  String.raw`(\b(?:class|struct)[ \t]+)[A-Z][A-Z\d_]+\b(?:${ARGUMENTS})?(?=[ \t]+(?!final\b)\w+\s{0,40}(?:[{:]|final\b))`,
  // API int name(
  String.raw`(^[ \t]{0,40})${NAME}(?=[ \t]+(?:[\w:<>]+[ \t*&]+){1,5}\w+\()`,
  // void name() const REQUIRES(lock);
  String.raw`(${STARTS_DECLARATION}\w[\w:<>,*& \t]{0,200}[ *&][\w:~]+${ARGUMENTS}(?:\s{1,40}(?:const|override|noexcept))*)(?:\s{1,40}${USE})+(?=\s{0,40}(?:[{;=]|override\b))`,
  String.raw`(\w )\w*GUARDED_BY${ARGUMENTS}`,
  // A line of its own between declarations, as Q_OBJECT has.
  String.raw`((?:[{};:/]|^#\w.{0,200}[^\\\r\n])\r?\n)(?:\s{0,40}${NAME}[ \t]*\r?\n)+(?!\s{0,40}(?:\w+[ \t]*\(|[^\w\s#}/]))`,
  String.raw`((?<!def|define|undef)[ \t])__(?:${LINUX_ATTRIBUTE})\b(?!\()`,
].map((source) => new RegExp(source, "gm"));
/** UNUSED(static void name(void)) { */
const WRAPPER = new RegExp(String.raw`^(${NAME}\()(static\b[^;{}]{1,500})\)(?=\s*[{;])`, "gm");

export function withoutMacros(text: string): string {
  return DECORATIONS.reduce(
    (rest, pattern) => rest.replace(pattern, (whole, kept: string) => kept + blank(whole.slice(kept.length))),
    text.replace(WRAPPER, (_, opening: string, inner: string) => `${blank(opening)}${inner} `),
  );
}
