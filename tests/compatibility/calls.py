"""Describes the public API, and makes seeded calls to it. Run as a script, it prints both.

It imports nothing from the tests, so that any release's interpreter can run it.
"""

import inspect
import json
from functools import partial

import gymnasium

import gops
import gops.rl

BUILT_INS = (
    *("random", "face-value", "one-up", "pot-hunter"),
    *("counter", "crowd", "expert", "champion"),
)
VIEW_ATTRIBUTES = (
    *("prize", "pot", "stake", "hand", "hands", "scores", "prizes_left"),
    *("history", "past_games", "totals", "target", "rules"),
)
STATE_ATTRIBUTES = (
    *("prize", "pot", "stake", "hands", "scores", "prizes_left"),
    *("history", "rules", "over", "winners"),
)
# Users are handed instances of the other classes, so those constructors are private.
CONSTRUCTED_BY_USERS = (gops.Bot, gops.Rules, gops.Turn, gops.rl.parallel_env)


def parameters(function):
    return [
        {"name": each.name, "kind": each.kind.name}
        | ({} if each.default is each.empty else {"default": repr(each.default)})
        for each in inspect.signature(function).parameters.values()
    ]


def public_attributes(cls):
    names = {*dir(cls), *getattr(cls, "__annotations__", ())} - set(dir(tuple))
    return sorted(name for name in names if not name.startswith("_"))


def public_names():
    """Map each public name, and each public attribute of a public class, to its object."""
    found = {name: getattr(gops, name) for name in gops.__all__}
    for name, cls in list(found.items()):
        if inspect.isclass(cls):
            found |= {f"{name}.{each}": getattr(cls, each, None) for each in public_attributes(cls)}
    return found | {f"rl.{name}": getattr(gops.rl, name) for name in gops.rl.__all__}


def is_called_by_users(value):
    return value in CONSTRUCTED_BY_USERS if inspect.isclass(value) else callable(value)


def signatures():
    """Map each public name to its parameters, or to None if users do not call it."""
    return {
        name: parameters(value) if is_called_by_users(value) else None
        for name, value in public_names().items()
    }


def plain(value):
    """Turn a result into JSON's types."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, gops.Game):
        return attributes(value, ("prizes", "bids", "scores", "turns"))
    if isinstance(value, gops.Advice):
        return attributes(value, ("value", "exact", "bids", "costs"))
    if isinstance(value, gops.Result):
        keys = ("seed", "players", "totals", "winners", "faults", "games", "complete")
        return attributes(value, keys)
    if type(value).__name__ in gops.__all__:
        names = public_attributes(type(value))
        return attributes(value, [name for name in names if not callable(getattr(value, name))])
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value


def attributes(value, names):
    return {name: plain(getattr(value, name)) for name in names}


def built_in_bids(name, seats):
    """At four seats, `expert`'s stored bids are those of f26ed8c, and `champion`'s are today's."""
    players = [name, *["random", "face-value", "one-up"][: seats - 1]]
    return [game.bids[0] for game in gops.play_match(players, target=60, seed=seats).games]


def perfect_bids(goal):
    players = [{"bot": "perfect", "params": {"goal": goal}}, "random"]
    return [game.bids[0] for game in gops.play_match(players, cards=4, target=30, seed=1).games]


def game_with_drop_ins():
    climber = {"bot": "climber", "params": {"step": 2}, "name": "Team Green"}
    return gops.play_game(["dice", climber, "bots/faulty.py", "random"], cards=7, seed=6)


def match_with_a_program():
    program = {"command": "sh bots/seeded.sh", "name": "Team Red"}
    return gops.play_match([program, "random"], target=12, cards=4, ties="discard", seed=7)


def state_after_a_tie():
    return gops.State.new(seats=3, cards=5).turn_up(4).play([2, 2, 1]).turn_up(1)


def game_from_a_state():
    return gops.play_game(["random", "one-up", "random"], start=state_after_a_tie(), seed=8)


def view():
    made = gops.make_view(4, history=[(9, (13, 2)), (3, (5, 5))], target=100, seed=9)
    return attributes(made, VIEW_ATTRIBUTES) | {
        "state": attributes(made.state, STATE_ATTRIBUTES),
        "rng": made.rng.random(),
        "observation": gops.rl.observe(made),
    }


def advice(goal):
    return gops.advise(gops.make_view(13, hands=[[2, 4], [1, 3]], prizes_left=[12]), goal)


def tournament():
    config = {"games": 5, "rules": {"cards": 6}, "bots": ["face-value", "climber", "faulty"]}
    standings = gops.run_tournament(config, seed=10, jobs=1)
    return {"attributes": standings, "dict": standings.to_dict()}


def gymnasium_episodes():
    env = gymnasium.make("gops.rl:Gops-v0", opponents=["random", "dice"], cards=3, reward="points")
    steps = []
    for seed in (11, None):
        steps.append(env.reset(seed=seed))
        steps += [(*env.step(action), env.action_masks()) for action in (1, 1, 0)]
    env.close()
    return steps


def pettingzoo_episode():
    env = gops.rl.parallel_env(seats=2, cards=3, ties="discard", reward="win")
    steps = [env.reset(seed=12)]
    return steps + [env.step({"player_0": action, "player_1": 2}) for action in range(3)]


CALLS = {
    **{
        f"{name}-{seats}": partial(built_in_bids, name, seats)
        for name in BUILT_INS
        for seats in (2, 4)
    },
    "perfect-points": partial(perfect_bids, "points"),
    "perfect-win": partial(perfect_bids, "win"),
    "play_game": game_with_drop_ins,
    "play_game-start": game_from_a_state,
    "play_match": match_with_a_program,
    "State": lambda: attributes(state_after_a_tie(), STATE_ATTRIBUTES),
    "make_view": view,
    "advise-points": partial(advice, "points"),
    "advise-win": partial(advice, "win"),
    "run_tournament": tournament,
    "read_record": lambda: list(gops.read_record("cup"))[:2],
    "gymnasium": gymnasium_episodes,
    "pettingzoo": pettingzoo_episode,
}

if __name__ == "__main__":
    results = {name: plain(call()) for name, call in CALLS.items()}
    print(json.dumps({"signatures": signatures(), "calls": results}))
