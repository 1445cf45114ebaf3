/** One SSH host's parts, put together. Nothing of SSH is loaded until a host is first used. */
import type { PlatformPath } from "node:path";
import type { RemoteHost } from "../remote-host.ts";
import { CallView } from "./call-view.ts";
import type { Login } from "./endpoint.ts";
import { Link } from "./link.ts";
import { SshFiles } from "./ssh-files.ts";
import { SshSearcher } from "./ssh-search.ts";
import { SshShell } from "./ssh-shell.ts";

export function sshHost(alias: string, login: Login, paths: PlatformPath): RemoteHost {
  const link = new Link(alias, login);
  const [files, shell] = [new SshFiles(link, paths), new SshShell(link, paths)];
  return {
    files,
    shell,
    facts: async () => (await link.session()).facts,
    forCall() {
      const view = new CallView(files, paths);
      return { files: view, searcher: new SshSearcher(link, view, paths) };
    },
    close: () => shell.close().finally(() => link.channels.close()),
  };
}
