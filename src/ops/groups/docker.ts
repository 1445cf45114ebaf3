import * as z from "zod";
import { type Operation, operation, option, type RiskLevel } from "../operation.ts";
import { CWD, count, flag, GREP, listOf, matching, path, READ, text, WRITE, word } from "../parameters.ts";

const name = matching(/^\w[\w.:/@+-]*$/, "a name or id");
const inner = { command: word, args: listOf(text).optional(), user: word.optional() };
const lines = count().default(100);
const PROJECT = { cwd: path };
const SERVICE = { ...PROJECT, service: name.optional() };
/** As Docker tells the two sides of a copy apart. */
const IN_CONTAINER = /^\w[\w.-]*:/;

function onOne(verb: string, key: "container" | "image", about: string, risk: RiskLevel): Operation {
  return operation(`docker_${verb}`, about, { [key]: name }, { risk, command: (args) => ["docker", verb, args[key]] });
}

function onProject(verb: string, about: string, risk: RiskLevel, ...flags: string[]): Operation {
  return operation(`docker_compose_${verb}`, about, PROJECT, { risk, command: () => ["docker-compose", verb, flags] });
}

export const docker = [
  operation(
    "docker_ps",
    "Running containers, or all.",
    { all: flag, ...GREP },
    {
      keywords: "list status crashed",
      command: ({ all }) => ["docker", "ps", all && "-a"],
    },
  ),
  operation("docker_images", "List images.", GREP, { command: () => ["docker", "images"] }),
  operation(
    "docker_logs",
    "A container's log.",
    { container: name, lines, ...GREP },
    {
      keywords: "crashed error",
      command: (args) => ["docker", "logs", "-n", args.lines, args.container],
    },
  ),
  operation(
    "docker_inspect",
    "A container's or image's settings, with secrets masked.",
    { target: name, format: text.optional() },
    {
      command: ({ target, format }) => ["docker", "inspect", option("--format", format), target],
      environment: ({ target, format }) => (format ? ["docker", "inspect", target] : undefined),
      outputFilter: "secrets",
    },
  ),
  operation(
    "docker_stats",
    "Containers' CPU and memory.",
    { container: name.optional(), noStream: z.boolean().default(true) },
    {
      command: ({ container, noStream }) => ["docker", "stats", noStream && "--no-stream", container],
      watches: ({ noStream }) => !noStream,
    },
  ),
  operation(
    "docker_exec",
    "Run a program in a container.",
    { container: name, ...inner, workdir: word.optional() },
    {
      risk: "normal",
      command: (args) => [
        "docker",
        "exec",
        option("--user", args.user),
        option("--workdir", args.workdir),
        args.container,
        args.command,
        args.args,
      ],
    },
  ),
  onOne("start", "container", "Start a container.", "normal"),
  onOne("restart", "container", "Restart a container.", "normal"),
  onOne("stop", "container", "Stop a container.", "high"),
  onOne("rm", "container", "Remove a container.", "critical"),
  onOne("pull", "image", "Download an image.", "normal"),
  onOne("rmi", "image", "Remove an image.", "critical"),
  operation(
    "docker_cp",
    "Copy between the host and CONTAINER:PATH.",
    { source: path, destination: path },
    {
      risk: "normal",
      paths: ({ source, destination }) => ({
        source: IN_CONTAINER.test(source) ? undefined : { ...READ, tree: true },
        destination: IN_CONTAINER.test(destination) ? undefined : { ...WRITE, tree: true },
      }),
      alsoTouches: ({ source, destination }) =>
        IN_CONTAINER.test(destination) ? [] : [[`${destination}/${source.split(/[/:]/).findLast(Boolean)}`, "write"]],
      command: ({ source, destination }) => ["docker", "cp", source, destination],
    },
  ),
  operation(
    "docker_commit",
    "Make an image of a container.",
    { container: name, repository: name },
    {
      risk: "normal",
      command: ({ container, repository }) => ["docker", "commit", container, repository],
    },
  ),
  operation(
    "docker_load",
    "Load images from a file.",
    { path },
    {
      risk: "normal",
      paths: () => ({ path: READ }),
      command: (args) => ["docker", "load", "-i", args.path],
    },
  ),
  operation(
    "docker_save",
    "Save an image to a file.",
    { image: name, path },
    {
      risk: "normal",
      paths: () => ({ path: WRITE }),
      command: (args) => ["docker", "save", "-o", args.path, args.image],
    },
  ),
  operation(
    "docker_build",
    "Build an image.",
    {
      context: path,
      tag: name.optional(),
      dockerfile: path.optional(),
      buildArgs: listOf(word).optional(),
      noCache: flag,
      networkHost: flag,
      ...CWD,
    },
    {
      risk: "normal",
      paths: () => ({ context: READ, dockerfile: READ }),
      command: (args) => [
        "docker",
        "build",
        option("-t", args.tag),
        option("-f", args.dockerfile),
        args.noCache && "--no-cache",
        args.networkHost && "--network=host",
        args.buildArgs?.map((each) => ["--build-arg", each]),
        args.context,
      ],
    },
  ),
].map((each) => ({ ...each, sudo: true }));

export const compose = [
  operation(
    "docker_compose_ps",
    "A project's containers.",
    { ...SERVICE, ...GREP },
    {
      keywords: "status",
      command: ({ service }) => ["docker-compose", "ps", service],
    },
  ),
  operation(
    "docker_compose_logs",
    "A project's logs.",
    { ...SERVICE, lines, ...GREP },
    {
      command: (args) => ["docker-compose", "logs", "--tail", args.lines, args.service],
    },
  ),
  operation(
    "docker_compose_config",
    "A project's resolved file, with secrets masked.",
    { ...PROJECT, ...GREP },
    {
      command: () => ["docker-compose", "config"],
      outputFilter: "secrets",
    },
  ),
  onProject("up", "Start or deploy a project.", "normal", "-d"),
  onProject("restart", "Restart a project.", "normal"),
  onProject("stop", "Stop a project.", "high"),
  onProject("down", "Stop a project and remove its containers.", "high", "--remove-orphans"),
  operation("docker_compose_pull", "Download a project's images.", SERVICE, {
    keywords: "update",
    risk: "normal",
    command: ({ service }) => ["docker-compose", "pull", service],
  }),
  operation(
    "docker_compose_exec",
    "Run a program in a project's container.",
    { ...PROJECT, service: name, ...inner },
    {
      risk: "normal",
      command: (args) => [
        "docker-compose",
        "exec",
        "-T",
        option("--user", args.user),
        args.service,
        args.command,
        args.args,
      ],
    },
  ),
].map((each) => ({ ...each, sudo: true, otherProgram: ["docker", "compose"] }));
