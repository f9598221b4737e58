/** What every operation returns. */
export interface Reply {
  notices: string[];
}

/** What a write returns while its server is away. Nothing of its result is known yet. */
export interface Spooled extends Reply {
  spooled: true;
  id: null;
  duplicate: false;
}

/** Test `spooled` to reach the result. */
export type OrSpooled<Result> = (Result & { spooled?: undefined }) | Spooled;

/** How many writes `flush` sent, how many still wait, and how many are kept as refused. */
export interface Flushed extends Reply {
  sent: number;
  waiting: number;
  refused: number;
}
