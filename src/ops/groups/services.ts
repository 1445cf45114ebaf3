import { type Operation, operation, option, type RiskLevel } from "../operation.ts";
import { count, flag, GREP, matching, text } from "../parameters.ts";

/** No glob, which would hit many units, and no path, which would link one. */
const unit = matching(/^[\w@][\w@:.\\-]*$/, "one unit's name");
const ENDS_THE_MACHINE =
  /^(systemd-)?((soft-)?reboot|poweroff|halt|shutdown|kexec|exit|final|emergency|rescue|sleep|suspend|hibernate|hybrid-sleep|suspend-then-hibernate|ctrl-alt-del|runlevel[016])(\.(target|service))?$/;
const service = unit.refine((name) => !ENDS_THE_MACHINE.test(name), "that unit would take the machine down");
/** What people name when they mean a service. */
const DAEMONS = "daemon unit nginx apache httpd postgres postgresql mysql redis sshd cron app";

function control(verb: string, about: string, risk: RiskLevel): Operation {
  return operation(
    `systemctl_${verb}`,
    about,
    { service },
    {
      keywords: DAEMONS,
      risk,
      sudo: true,
      command: (args) => ["systemctl", verb, args.service],
    },
  );
}

export const services = [
  operation(
    "systemctl_status",
    "A service's state and last log lines.",
    { service: unit, ...GREP },
    {
      keywords: `${DAEMONS} running down`,
      command: (args) => ["systemctl", "status", args.service],
      answerCodes: [3],
      outputFilter: "secrets",
    },
  ),
  operation("systemctl_failed", "Services that have failed.", GREP, {
    keywords: "units broken down crashed health",
    command: () => ["systemctl", "list-units", "--failed", "--plain", "--no-legend"],
  }),
  operation("systemctl_list", "All loaded services.", GREP, {
    keywords: "units running",
    command: () => ["systemctl", "list-units", "--type=service", "--all", "--plain", "--no-legend"],
  }),
  operation(
    "journalctl",
    "The system's or a service's log.",
    {
      unit: matching(/^[^-\0][^\0]*$/, "a unit").optional(),
      priority: matching(/^\w[\w.]*$/, "a level such as err").optional(),
      since: text.optional(),
      until: text.optional(),
      follow: flag,
      lines: count().default(100),
      ...GREP,
    },
    {
      keywords: `${DAEMONS} error crashed failed oom`,
      sudo: true,
      command: (args) => [
        "journalctl",
        "--no-pager",
        option("-u", args.unit),
        option("-p", args.priority),
        option("--since", args.since),
        option("--until", args.until),
        args.follow && "-f",
        "-n",
        args.lines,
      ],
      watches: ({ follow }) => follow === true,
    },
  ),
  control("restart", "Restart a service.", "normal"),
  control("reload", "Make a service read its config again.", "normal"),
  control("start", "Start a service.", "normal"),
  control("stop", "Stop a service.", "high"),
  control("enable", "Start a service at boot.", "normal"),
  control("disable", "No longer start a service at boot.", "high"),
  operation(
    "systemctl_daemon_reload",
    "Read changed unit files.",
    {},
    {
      risk: "normal",
      sudo: true,
      command: () => ["systemctl", "daemon-reload"],
    },
  ),
];
