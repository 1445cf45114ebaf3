/** One SSH host's parts, put together. Nothing of SSH is loaded until a host is first used. */

import type { PlatformPath } from "node:path";
import type { RemoteHost } from "../remote-host.ts";
import { CallView } from "./call-view.ts";
import type { Login } from "./endpoint.ts";
import { remoteRepository } from "./git.ts";
import { Link } from "./link.ts";
import { Spelling } from "./remote-files.ts";
import { SshFiles } from "./ssh-files.ts";
import { SshSearcher } from "./ssh-search.ts";
import { SshShell } from "./ssh-shell.ts";

export function sshHost(alias: string, login: Login, paths: PlatformPath, sudoFiles: readonly string[]): RemoteHost {
  const link = new Link(new Spelling(alias, paths), login);
  const [files, shell] = [new SshFiles(link, sudoFiles), new SshShell(link, paths)];
  return {
    files,
    shell,
    repository: (folder, task) => remoteRepository(link.channels, link.spelling.own(folder), task),
    facts: async () => (await link.session()).facts,
    forCall() {
      const view = new CallView(files, paths);
      return { files: view, searcher: new SshSearcher(link, view, (path) => files.needsSudo(path)) };
    },
    close: () => shell.close().finally(() => link.channels.close()),
  };
}
