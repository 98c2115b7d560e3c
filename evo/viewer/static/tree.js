// Every move that was played from one seed, and the line through them that is on show.

function newNode(move, direction, byHand) {
  return { move, direction, byHand, children: [], next: null };
}

export class Tree {
  nodes = [newNode()]; // nodes[n] is the position after n moves of the line.
  moves = [];
  directions = [];
  forks = [];
  cursor = 0;

  get node() {
    return this.nodes[this.cursor];
  }

  /** Play a move at the cursor. If it was played there before, its old line comes back. */
  play(move, direction, byHand = false) {
    const parent = this.node;
    let child = parent.children.find((node) => node.move === move);
    if (!child) parent.children.push((child = newNode(move, direction, byHand)));
    child.byHand ||= byHand;
    if (child !== this.nodes[this.cursor + 1]) this.enter(this.cursor, child);
    this.cursor++;
  }

  /** Make the line go on from the position `fork` with `child`, as it last went from there. */
  enter(fork, child) {
    this.nodes[fork].next = child;
    this.nodes.length = fork + 1;
    this.moves.length = this.directions.length = fork;
    while (this.forks.at(-1) >= fork) this.forks.pop();
    for (let node = this.nodes[fork]; node.next; node = node.next) {
      if (node.children.length > 1) this.forks.push(this.moves.length);
      this.nodes.push(node.next);
      this.moves.push(node.next.move);
      this.directions.push(node.next.direction);
    }
  }

  /** Return how many moves the line through `child` has, from that one on. */
  static lengthFrom(child) {
    let length = 0;
    for (let node = child; node; node = node.next) length++;
    return length;
  }
}
