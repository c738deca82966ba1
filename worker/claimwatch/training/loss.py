"""What training minimises: each token's label, and each statement's worst token, which the judge reads."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from claimwatch.training.examples import ANY_FAULT, IGNORED, SUPPORTED, Example

_TOKEN_WEIGHT = 0.08
_FAULT_WEIGHT = 0.5
_BESIDE_FAULT_WEIGHT = 0.5
_UNLOCATED_WEIGHT = 0.7

Loss = Callable[[Tensor, Example], Tensor]


def example_loss(logits: Tensor, example: Example) -> Tensor:
    targets = torch.tensor(example.targets)
    statements = torch.tensor(example.statements)
    counted = targets != IGNORED
    log_odds = doubt(logits)
    if not example.located:
        return _UNLOCATED_WEIGHT * functional.softplus(-peak(log_odds[counted]))

    # A last column for a fault of either kind.
    surprises = torch.cat([-logits.log_softmax(1), functional.softplus(-log_odds)[:, None]], dim=1)
    surprise = surprises.gather(1, targets.clamp(SUPPORTED, ANY_FAULT)[:, None])[:, 0]
    loss = logits.new_zeros(())
    for statement in sorted(set(statements[counted].tolist())):
        own = counted & (statements == statement)
        faulty, sound = own & (targets != SUPPORTED), own & (targets == SUPPORTED)
        if faulty.any():
            # By the root of its length, so that one wrong digit is not drowned by an invented paragraph.
            loss = loss + _FAULT_WEIGHT * surprise[faulty].sum() / faulty.sum().sqrt()
            loss = loss + _TOKEN_WEIGHT * _BESIDE_FAULT_WEIGHT * surprise[sound].sum()
            loss = loss + functional.softplus(-peak(log_odds[faulty]))
        else:
            loss = loss + _TOKEN_WEIGHT * surprise[sound].sum() + functional.softplus(peak(log_odds[sound]))
    return loss


def doubt(logits: Tensor) -> Tensor:
    return logits[:, SUPPORTED + 1 :].logsumexp(1) - logits[:, SUPPORTED]


def peak(log_odds: Tensor) -> Tensor:
    """A maximum soft enough to send a gradient to the runners-up."""
    return (log_odds * log_odds.detach().softmax(0)).sum()
