// Has a game's coach go through a line of play, as evo/viewer/coaching.py does.
import { array } from "./python/index.js";

const ACCURATE_GRADES = 2;

/** Return a verdict for each of the moves at `numbers`, which count from 0 and rise. */
export function judge(policy, seed, moves, numbers) {
  return numbers.map((number) => {
    policy.goTo(seed, moves.subarray(0, number));
    const before = policy.rules.state;
    const values = Float64Array.from(policy.values());
    policy.step(moves[number]);
    const asArray = array("f8", [values.length], new Uint8Array(values.buffer));
    const [grade, gap, note] = policy.program.judge(before, BigInt(moves[number]), policy.rules.state, asArray);
    return { grade, gap: Number(gap), note };
  });
}

export function debrief(verdicts, numbers, grades) {
  let [accurate, run, streak, worst] = [0, 0, 0, null];
  verdicts.forEach((verdict, place) => {
    const isAccurate = grades.slice(0, ACCURATE_GRADES).includes(verdict.grade);
    accurate += isAccurate;
    run = isAccurate ? run + 1 : 0;
    streak = Math.max(streak, run);
    if (!isAccurate && (!worst || verdict.gap > worst.gap)) worst = { number: numbers[place] + 1, ...verdict };
  });
  const counts = Object.fromEntries(grades.map((grade) => [grade, verdicts.filter((one) => one.grade === grade).length]));
  return { moves: verdicts.length, accuracy: verdicts.length ? accurate / verdicts.length : null, counts, streak, worst };
}
