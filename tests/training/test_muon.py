import pytest

torch = pytest.importorskip("torch")

from gops.training.champion import Muon  # noqa: E402


@pytest.mark.parametrize("shape", [(40, 20), (20, 40)])
def test_it_steps_as_the_optimizer_in_pytorch_does(shape):
    start, *gradients = torch.randn(6, *shape, generator=torch.Generator().manual_seed(1))
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimizers = [
        Muon([ours], weight_decay=0.5),
        torch.optim.Muon(
            [theirs], weight_decay=0.5, momentum=0.9, nesterov=False, adjust_lr_fn="match_rms_adamw"
        ),
    ]
    for gradient in gradients:
        ours.grad, theirs.grad = gradient, gradient
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.01
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * (ours - start).norm()
