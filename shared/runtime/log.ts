export type Level = 'info' | 'warn' | 'error';
export type Log = (level: Level, fields: object) => void;

/** One JSON object a line, on standard output. */
export function jsonLog(instance: string): Log {
  return (level, fields) => {
    process.stdout.write(
      `${JSON.stringify({ time: new Date().toISOString(), level, function: instance, ...fields })}\n`,
    );
  };
}
