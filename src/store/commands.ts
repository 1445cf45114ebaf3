/** Commands that are running. Their starts are stored, so that another process can record one that was cut off. */
import type { Author, NewChange, RecordedStep } from "./changes.ts";
import type { Moment } from "./snapshots.ts";

export interface CommandStart extends Required<Moment> {
  id: string;
  author: Author;
  command: string;
}

export interface RunningCommand extends CommandStart {
  /** When its process last said that it was running. */
  beat: number;
  isOrphan: boolean;
}

export interface CommandStore {
  begin(start: CommandStart): Promise<void>;
  /** For all the commands of this process. */
  beat(): Promise<void>;
  running(): Promise<RunningCommand[]>;
  /** With a change, records that durably and returns its number; unless another process has ended the command first. */
  end(id: string, change?: NewChange & { steps: RecordedStep[] }): Promise<number | undefined>;
}
