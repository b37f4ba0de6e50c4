// Steps through the games that report.py writes. Each turn comes with its stake and its winner.
// Names reach the page only as text nodes.
//
// The viewer plays a list of parts: the contests of one pairing, or a knockout's rounds and
// matchups. A part has a label, a heading and steps. A step is a turn or a slide, and what it shows
// does not depend on what was seen before, so going back hides a result again.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("games").textContent);
const SUITS = ["♠", "♥", "♣"];
const PRIZE_SUIT = "♦";

let parts = [];
let partNumber = 0;
let steps = [];
let stepNumber = 0;
let openedBy = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// <bdi> keeps a right-to-left name from reordering the words around it.
const nameOf = (bot) => element("bdi", "", data.names[bot]);
const versus = ([first, second]) => [nameOf(first), " ", element("span", "soft", "against"), " ", nameOf(second)];
const listed = (words) => new Intl.ListFormat("en-GB").format(words);
const unit = data.target ? "match" : "game";
const points = (count) => `${count} ${count === 1 ? "point" : "points"}`;

function card(value, suit) {
  if (!value) return element("span", "card face-down");
  const colour = "♥♦".includes(suit) ? "red" : "black";
  // U+FE0E asks for the plain symbol, where a phone would draw an emoji.
  const symbol = element("small", "", `${suit}\uFE0E`);
  return element("span", `card ${colour}`, element("b", "", data.ranks[value]), symbol);
}

function turnsOf(numbers, seats) {
  const turns = [];
  for (let at = 0; at < numbers.length; at += 3 + seats) {
    const [prize, stake, winner, ...bids] = numbers.slice(at, at + 3 + seats);
    turns.push({ prize, stake, winner: winner === seats ? null : winner, bids });
  }
  return turns;
}

// A game has one step before its first turn, and one after each turn.
function stepsOf(contest) {
  const { players, games, skipped } = contest;
  const gamesTurns = games.map((numbers) => turnsOf(numbers, players.length));
  // The first games of a long match are left out, so work back from its end.
  let totals = [...contest.totals];
  for (const { stake, winner } of gamesTurns.flat()) if (winner !== null) totals[winner] -= stake;
  const all = [];
  gamesTurns.forEach((turns, index) => {
    const game = skipped + index + 1;
    let scores = players.map(() => 0);
    all.push({ contest, game, turns, played: 0, scores, totals });
    turns.forEach(({ stake, winner }, turn) => {
      const add = (score, seat) => (seat === winner ? score + stake : score);
      [scores, totals] = [scores.map(add), totals.map(add)];
      all.push({ contest, game, turns, played: turn + 1, scores, totals });
    });
  });
  return all;
}

// Without a pot only a tie for the top bid matters.
function isCancelled({ bids }, bid) {
  return bids.indexOf(bid) !== bids.lastIndexOf(bid) && (data.carries || bid === Math.max(...bids));
}

function seatRow(step, bot, seat) {
  const turn = step.turns[step.played - 1];
  const suit = SUITS[seat % SUITS.length];
  const held = step.turns.slice(step.played).map(({ bids }) => bids[seat]);
  const hand = data.ranks.slice(1).map((rank, index) =>
    held.includes(index + 1) ? element("span", "held", rank) : element("span", "spent"));
  const name = element("div", "player", nameOf(bot));
  const isPast = (fault) => fault.game < step.game || (fault.game === step.game && fault.turn <= step.played);
  if (step.contest.faults.some((fault) => fault.seat === seat && isPast(fault))) {
    name.append(element("span", "forfeit", "forfeited"));
  }
  const score = element("div", "score", element("b", "", step.totals[seat]));
  if (data.target) score.append(element("small", "", `game: ${step.scores[seat]}`));
  const bid = element("div", "bid", card(turn?.bids[seat], suit));
  const row = element("div", "seat", name, element("div", "hand", ...hand), bid, score);
  row.classList.toggle("winner", turn?.winner === seat);
  if (turn && isCancelled(turn, turn.bids[seat])) bid.classList.add("cancelled");
  return row;
}

function turnText({ contest, turns, played }) {
  const turn = turns[played - 1];
  if (turn.winner === null) {
    if (!data.carries) return [`The top bid is tied. Nobody gets the ${points(turn.stake)}.`];
    const tie = turn.bids.length > 2 ? "Every bid ties and cancels." : "A tie.";
    return [turns[played] ? `${tie} The pot is now ${turn.stake}.` : `${tie} Nobody gets the pot of ${turn.stake}.`];
  }
  const equal = [...new Set(turn.bids)].filter((bid) => isCancelled(turn, bid)).sort((a, b) => b - a);
  const reason = equal.length ? `The ${listed(equal.map((bid) => `${data.ranks[bid]}s`))} tie and cancel. ` : "";
  const pot = turn.stake > turn.prize ? `, with the pot of ${turn.stake - turn.prize}` : "";
  return [reason, nameOf(contest.players[turn.winner]), ` takes ${points(turn.stake)}${pot}.`];
}

function resultText({ players, winners, faults }) {
  if (!winners.length) return ["Everyone forfeited."];
  if (winners.length > 1) return [players.length > 2 ? "First place is shared." : "A draw."];
  const how = faults.length === players.length - 1 ? " by forfeit" : "";
  return [nameOf(players[winners[0]]), ` wins this ${unit}${how}.`];
}

function endText({ contest, game, scores }) {
  if (game === contest.skipped + contest.games.length) return resultText(contest);
  const most = Math.max(...scores);
  const best = contest.players.filter((_, seat) => scores[seat] === most);
  if (best.length > 1) return [`End of game ${game}. The top score, ${most}, is shared.`];
  return [`End of game ${game}. `, nameOf(best[0]), ` scored most, ${most}.`];
}

function captionOf(step) {
  const { contest, game, played } = step;
  if (!played) {
    if (game > 1 && game === contest.skipped + 1) return [`This match is long, so the report starts at game ${game}.`];
    return [data.target ? `Game ${game} of a match to ${data.target}.` : "Press Next to start."];
  }
  const forfeits = contest.faults
    .filter((fault) => fault.game === game && fault.turn === played)
    .flatMap(({ seat, kind }) => [nameOf(contest.players[seat]), ` forfeits (${kind}). `]);
  const end = played === step.turns.length ? [" ", element("b", "", ...endText(step))] : [];
  return [...forfeits, ...turnText(step), ...end];
}

function showTurn(step) {
  const [turn, next] = [step.turns[step.played - 1], step.turns[step.played]];
  const { players } = step.contest;
  const game = data.target ? `Game ${step.game}\n` : "";
  byId("position").textContent = `${game}Turn ${step.played} of ${step.turns.length}`;
  byId("prize").replaceChildren(card(turn?.prize, PRIZE_SUIT));
  // A tied prize has joined the pot, as the caption says.
  byId("pot").textContent = turn ? turn.stake - (turn.winner === null ? 0 : turn.prize) : 0;
  byId("stake").textContent = turn ? turn.stake : 0;
  byId("next-prize").textContent = next ? data.ranks[next.prize] : "–";
  byId("seats").replaceChildren(...players.map((bot, seat) => seatRow(step, bot, seat)));
  byId("seats").style.setProperty("--seats", players.length);
  byId("seats").style.setProperty("--letters", Math.max(...players.map((bot) => data.names[bot].length)));
  byId("caption").replaceChildren(element("span", "", ...captionOf(step)));
}

const slide = (title, ...rest) => ({ slide: element("div", "", element("h3", "", ...title), ...rest) });
const remark = (...text) => element("p", "", ...text);

function contestsOf(pair) {
  return data.contests.filter(({ players }) => pair.every((bot) => players.includes(bot)));
}

// The page's own bracket says all that is known of a knockout. A league has no rounds.
const rounds = [...document.querySelectorAll(".bracket section")].map((section) => {
  const name = section.querySelector("h3").textContent;
  const matchups = [...section.querySelectorAll(".tie")].map((button, index, all) => {
    const players = JSON.parse(button.dataset.players);
    const sides = [...button.querySelectorAll(".won, .side")];
    return {
      button,
      players,
      isFinal: name === "Final",
      label: all.length > 1 ? `${name}, matchup ${index + 1} of ${all.length}` : name,
      wins: sides.map((side) => side.lastChild.textContent),
      winner: players[sides.findIndex((side) => side.matches(".won"))],
      note: button.querySelector("small")?.textContent.replace("~ ", "") ?? "",
    };
  });
  return { name, matchups };
});
const matchups = rounds.flatMap((round) => round.matchups);

// First come the winner's wins, then draws, then its losses. Of each, those with a forfeit are last.
function bestFirst(contests, winner) {
  const order = ({ players, winners, faults }) =>
    (winners.length !== 1 ? 3 : players[winners[0]] === winner ? 0 : 6) + faults.length;
  return contests.sort((a, b) => order(a) - order(b));
}

function scoreSlide({ players, wins, winner, note, isFinal }) {
  const score = players[0] === winner ? wins : [wins[1], wins[0]];
  const by = note.includes("disqualified") ? "" : `, ${score.join(" to ")}`;
  const title = winner === undefined ? ["No winner"] : [nameOf(winner), ` wins the ${isFinal ? "final" : "matchup"}${by}`];
  const rows = players.map((bot, side) =>
    element("div", bot === winner ? "tally winner" : "tally", nameOf(bot), element("b", "", wins[side])));
  const key = remark(`${data.target ? "Matches" : "Games"} won in the whole matchup, with a draw as half.`);
  return slide(title, element("p", "note", note), ...rows, key);
}

// Every matchup opens in the same way, so that a disqualification does not show early.
function matchupPart(matchup) {
  const { players, winner, label } = matchup;
  const shown = bestFirst(contestsOf(players), winner).find((contest) =>
    contest.winners.some((seat) => contest.players[seat] === winner));
  const opening = slide([label], element("div", "meeting", ...versus(players)));
  const heading = [label];
  return { label, heading, matchup, steps: () => [opening, ...(shown ? stepsOf(shown) : []), scoreSlide(matchup)] };
}

function drawPart({ name, matchups }, byes) {
  const list = element("div", "draw", ...matchups.map(({ players }) => element("div", "", ...versus(players))));
  // Bots are numbered in the order of the standings, which must not show here.
  byes = [...byes].sort((a, b) => data.names[a].localeCompare(data.names[b], "en", { numeric: true }));
  list.append(...byes.map((bot) => element("div", "", nameOf(bot), " ", element("span", "soft", "has a bye"))));
  list.style.setProperty("--scale", Math.min(1, 3 / Math.sqrt(list.children.length)));
  return { label: name, heading: [document.title], steps: () => [slide([name], list)] };
}

function knockoutParts() {
  const all = [];
  let left = [...data.names.keys()];
  for (const round of rounds) {
    const byes = left.filter((bot) => !round.matchups.some(({ players }) => players.includes(bot)));
    if (byes.length + round.matchups.length > 1) all.push(drawPart(round, byes));
    all.push(...round.matchups.map(matchupPart));
    left = [...byes, ...round.matchups.flatMap(({ winner }) => winner ?? [])];
  }
  if (!matchups.at(-1).isFinal) {
    const isWalkover = left.length === 1 && !matchups.some(({ note }) => note.includes("unfinished"));
    const ending = isWalkover
      ? slide([nameOf(left[0]), " wins the knockout"], remark("No rival is left to play."))
      : slide(["The final was not played"]);
    all.push({ label: "Final", heading: [document.title], steps: () => [ending] });
  }
  return all;
}
const presentation = rounds.length ? knockoutParts() : null;

function pairingParts(pair) {
  const matchup = matchups.find(({ players }) => pair.every((bot) => players.includes(bot)));
  const contests = matchup ? bestFirst(contestsOf(pair), matchup.winner) : contestsOf(pair);
  const heading = matchup ? [matchup.label] : versus(pair);
  if (!contests.length) {
    const advice = remark("It has room for only a sample. ", element("code", "", "gops replay"), " can show any game.");
    return [{ label: "No game", heading, steps: () => [slide(["This report holds no game of this pairing"], advice)] }];
  }
  return contests.map((contest) => ({
    label: `${data.target ? "Match" : "Game"} #${contest.number}`,
    heading,
    result: matchup ? null : resultText(contest),
    steps: () => [...stepsOf(contest), ...(matchup ? [scoreSlide(matchup)] : [])],
  }));
}

function showStep(number) {
  stepNumber = Math.max(0, Math.min(number, steps.length - 1));
  const step = steps[stepNumber];
  byId("slide").hidden = !step.slide;
  byId("playback").hidden = !!step.slide;
  byId("slide").replaceChildren(step.slide ?? "");
  if (!step.slide) showTurn(step);
  byId("slider").value = stepNumber;
}

function showPart(number, firstStep = 0) {
  if (!parts[number]) return;
  byId("heading").replaceChildren(...parts[number].heading);
  byId("parts").selectedIndex = partNumber = number;
  steps = parts[number].steps();
  byId("slider").max = steps.length - 1;
  showStep(firstStep);
}

// In full screen a room may be watching, so the list does not give the results away.
function listParts() {
  // An <option> holds only text, so these characters do the work of <bdi>.
  const plain = (piece) => (typeof piece === "string" ? piece : `\u2068${piece.textContent}\u2069`);
  byId("parts").replaceChildren(...parts.map(({ label, result }) =>
    new Option(result && !document.fullscreenElement ? `${label}: ${result.map(plain).join("")}` : label)));
  byId("parts").selectedIndex = partNumber;
}

// A presentation runs on from one part to the next.
function move(by) {
  if (steps[stepNumber + by]) showStep(stepNumber + by);
  else if (parts === presentation) showPart(partNumber + by, by > 0 ? 0 : Infinity);
}

// A later part would give away a matchup's winner, so its score is not skipped.
function skip() {
  if (parts === presentation && stepNumber < steps.length - 1) showStep(Infinity);
  else showPart(partNumber + 1);
}

function openViewer(button, newParts, part = 0, step = 0) {
  [openedBy, parts] = [button, newParts];
  listParts();
  showPart(part, step);
  history.pushState("viewer", ""); // so that the browser's Back closes the viewer
  byId("viewer").showModal();
  byId("screen").focus();
}

async function afterClosing() {
  if (history.state) history.back();
  if (openedBy.closest("#cover")) {
    const place = [partNumber, stepNumber];
    byId("continue").hidden = false;
    byId("continue").textContent = `Continue: ${parts[partNumber].label}`;
    byId("continue").onclick = ({ target }) => present(target, ...place);
  }
  if (document.fullscreenElement) await document.exitFullscreen();
  openedBy.focus();
}

function present(button, part, step) {
  byId("results").open = false; // or Esc would show them
  openViewer(button, presentation, part, step);
  toggleFullScreen();
}

function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) byId("screen").requestFullscreen();
  byId("screen").focus();
}

function setUpViewer() {
  const actions = {
    start: () => showStep(0),
    back: () => move(-1),
    next: () => move(1),
    end: () => showStep(Infinity),
    close: () => byId("viewer").close(),
    "full-screen": toggleFullScreen,
  };
  const keys = {
    Home: actions.start,
    End: actions.end,
    ArrowLeft: actions.back,
    ArrowRight: actions.next,
    " ": actions.next,
    Enter: actions.next,
    PageUp: actions.back, // a presenter's remote control sends these two
    PageDown: actions.next,
    ArrowUp: () => showPart(partNumber - 1),
    ArrowDown: skip,
    f: toggleFullScreen,
    F: toggleFullScreen,
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("full-screen").hidden = !document.fullscreenEnabled;
  byId("pot-line").hidden = !data.carries;
  byId("parts").onchange = ({ target }) => {
    showPart(target.selectedIndex);
    byId("screen").focus();
  };
  byId("slider").oninput = ({ target }) => showStep(target.valueAsNumber);
  byId("viewer").onclose = afterClosing;
  window.onpopstate = actions.close;
  byId("viewer").onkeydown = (event) => {
    const isShortcut = event.altKey || event.ctrlKey || event.metaKey;
    const pressesControl = [" ", "Enter"].includes(event.key) && event.target.matches("button, select");
    if (isShortcut || pressesControl || !keys[event.key]) return;
    event.preventDefault();
    // A key that is held down stops at a slide, and does not run through the results.
    if (!(event.repeat && steps[stepNumber].slide)) keys[event.key]();
  };
  document.onfullscreenchange = () => {
    byId("full-screen").textContent = document.fullscreenElement ? "Exit full screen" : "Full screen";
    listParts();
  };
}

function setUpKnockout() {
  byId("cover").hidden = false;
  byId("present").onclick = ({ target }) => present(target);
  byId("present").focus();
  presentation.forEach(({ matchup }, number) => {
    if (matchup) matchup.button.onclick = () => openViewer(matchup.button, presentation, number);
  });
}

// The grid can have thousands of buttons, so it is one stop for Tab, and arrow keys move within it.
function setUpGrid(grid) {
  const moves = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -1, ArrowRight: 1 };
  const buttons = [...grid.querySelectorAll("button")];
  const placeOf = (button) => [button.closest("tr").sectionRowIndex, button.parentNode.cellIndex - 1];
  const onButton = (type, handle) =>
    grid.addEventListener(type, (event) => event.target.matches("button") && handle(event.target, event));
  const label = (button) => {
    button.title = placeOf(button).map((bot) => data.names[bot]).join(" against ");
  };
  let tabStop = buttons[0];
  for (const button of buttons) button.tabIndex = button === tabStop ? 0 : -1;
  onButton("click", (button) => openViewer(button, pairingParts(placeOf(button))));
  onButton("mouseover", label);
  onButton("focusin", (button) => {
    tabStop.tabIndex = -1;
    tabStop = button;
    button.tabIndex = 0;
    label(button);
  });
  onButton("keydown", (button, event) => {
    if (!moves[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    // Left and Right run on into the next row, since a knockout's grid is mostly blank.
    const column = button.parentNode.cellIndex;
    const isVertical = ["ArrowUp", "ArrowDown"].includes(event.key);
    const line = isVertical ? buttons.filter((each) => each.parentNode.cellIndex === column) : buttons;
    line[line.indexOf(button) + moves[event.key]]?.focus();
  });
}

setUpViewer();
document.querySelectorAll(".heat tbody").forEach(setUpGrid);
if (presentation) setUpKnockout();
