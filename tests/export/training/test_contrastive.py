import torch

from lipsdk_export.training.objectives import info_nce


def test_the_loss_is_low_only_where_each_frame_finds_its_own_moment():
    torch.manual_seed(0)
    times_s = torch.arange(8) * 0.2
    clips = torch.randn(3, 8, 64).repeat_interleave(2, 0)
    clips[1::2] = clips[1::2].flip(1)
    matching = info_nce(clips.flatten(0, 1), torch.stack([times_s, times_s.flip(0)] * 3))
    assert matching < 0.1 < 5 < info_nce(clips.flatten(0, 1), times_s.expand(6, 8))
