"""Scripted jammers. Each shares a fixed power evenly between the channels that it picks."""

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, uniform
from radar_envs.compiled.records import Array, Double3, Record, f8, i4

BARRAGE, SWEEP, MARKOV, FOLLOWER, AMBUSH = range(5)  # as in `config.JAMMER_KINDS`
LONGEST_DELAY_STEPS = 3
MEAN_HEARD = LONGEST_DELAY_STEPS  # a row of `heard`, after the ring of the last steps


class Jammer(Record):
    position_m: Double3
    hop_probability: f8
    kind: i4
    width: i4  # the most channels that it covers at once
    first: i4  # of its adjoining channels
    dwell_steps: i4
    delay_steps: i4


@compiled
def draw_script(jammer: Jammer, kinds: Array, n_channels: int, stream: Stream) -> None:
    jammer.kind = kinds[int(len(kinds) * uniform(stream))]
    jammer.first = int(n_channels * uniform(stream))
    jammer.dwell_steps = 3 + int(10 * uniform(stream))
    jammer.hop_probability = 0.03 + 0.17 * uniform(stream)
    jammer.delay_steps = 1 + int(LONGEST_DELAY_STEPS * uniform(stream))


@compiled
def keep_within_width(picked: Array, jammer: Jammer, stream: Stream) -> None:
    """Of more channels than it can cover, every subset that it can is equally likely."""
    left, room = 0, jammer.width
    for channel in range(len(picked)):
        left += picked[channel]
    for channel in range(len(picked)):
        if picked[channel]:
            picked[channel] = uniform(stream) * left < room
            left, room = left - 1, room - picked[channel]


@compiled
def pick_channels(picked: Array, jammer: Jammer, heard: Array, step: int, stream: Stream) -> None:
    """`heard` is the radars' power on each channel: over the last steps, and on average."""
    n_channels = len(picked)
    if jammer.kind in (FOLLOWER, AMBUSH):
        follows = jammer.kind == FOLLOWER
        powers = heard[(step - jammer.delay_steps) % LONGEST_DELAY_STEPS if follows else MEAN_HEARD]
        if follows or step % jammer.dwell_steps == 1:
            for channel in range(n_channels):
                louder = 0
                for other in range(n_channels):
                    louder += (powers[other] > powers[channel]) | (
                        (powers[other] == powers[channel]) & (other < channel)
                    )
                # An ambush waits where the radars have been least, which is where they flee to.
                picked[channel] = (
                    (louder < jammer.width) & (powers[channel] > 0)
                    if follows
                    else louder >= n_channels - jammer.width
                )
        return
    hop, place = uniform(stream), uniform(stream)
    if jammer.kind == SWEEP and step % jammer.dwell_steps == 0:
        jammer.first = (jammer.first + 1) % n_channels
    elif jammer.kind == MARKOV and hop < jammer.hop_probability:
        jammer.first = int(n_channels * place)
    for channel in range(n_channels):
        picked[channel] = (channel - jammer.first) % n_channels < jammer.width
