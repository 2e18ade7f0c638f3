"""The actor and the critic, written once for torch and for NumPy.

No layer's size depends on the number of nodes or tracks, so one set of weights serves any network.
"""

from typing import Any, Protocol

from radar_baselines.mappo.inputs import Inputs
from radar_baselines.mappo.recipe import MappoRecipe

CRITIC = "critic."


class Layer(Protocol):
    def __call__(self, name: str, width: int, *parts: Any, relu: bool = True) -> Any:
        """The dense layer of that name, applied to the parts joined along their last axis."""


def describe_nodes(layer: Layer, recipe: MappoRecipe, inputs: Inputs) -> Any:
    """A vector for each node, which its action is chosen from."""
    pooled = [
        (layer(kind, recipe.message_width, rows) * inputs[f"{kind}_weights"]).sum(-2)
        for kind in ("track", "neighbour")
        if (rows := inputs.get(f"{kind}_rows")) is not None
    ]
    if "choices" in inputs:
        pooled.append(layer("choices", recipe.message_width, inputs["choices"]).mean(-2))
    nodes = layer("entries", recipe.width, inputs["entries"], *pooled)
    for depth in range(recipe.depth):
        heard = _exchange(layer, recipe, inputs, nodes, depth) if "tracks" in inputs else []
        nodes = nodes + layer(f"update.{depth}", recipe.width, nodes, *heard)
    return nodes


def _exchange(
    layer: Layer, recipe: MappoRecipe, inputs: Inputs, nodes: Any, depth: int
) -> list[Any]:
    """One round of messages: node to track, track to node, and node to node."""
    width = recipe.message_width
    sent = layer(f"send.{depth}", 2 * width, nodes, relu=False)
    offered = inputs["plot_worth"].swapaxes(-1, -2) @ sent[..., :width]
    tracks = layer(f"tracks.{depth}", width, inputs["tracks"], offered)
    return [
        inputs["coverage"] @ tracks,
        inputs["plot_worth"] @ tracks,
        inputs["links"] @ sent[..., width:],
    ]


def action_logits(
    layer: Layer, recipe: MappoRecipe, inputs: Inputs, nodes: Any, n_actions: int
) -> Any:
    """Actions with a row of their own share one scorer, so what is learned of one serves all."""
    logits = layer("actions", n_actions, nodes, relu=False)
    if "choices" in inputs:
        width, count = recipe.message_width, inputs["choices"].shape[-2]
        context = layer("choice.context", width, nodes, relu=False)[..., None, :]
        hidden = (layer("choice.row", width, inputs["choices"], relu=False) + context).clip(min=0)
        logits[..., -count:] = layer("choice.score", 1, hidden, relu=False)[..., 0]
    if recipe.idle_logit:
        logits[..., 0] += recipe.idle_logit
    return logits


def node_values(layer: Layer, recipe: MappoRecipe, inputs: Inputs, nodes: Any) -> Any:
    """Each node's return to come. This critic also sees its neighbours, and its last true cost."""
    width = recipe.message_width
    own = [nodes, inputs["all_entries"]] if "all_entries" in inputs else [nodes]
    heard = inputs["links"] @ layer(f"{CRITIC}send", width, *own, relu=False)
    hidden = layer(f"{CRITIC}hidden", 2 * width, *own, heard, inputs["last_reward"][..., None])
    return layer(f"{CRITIC}value", 1, hidden, relu=False)[..., 0]
