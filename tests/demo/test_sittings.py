"""What the demo holds in memory of a person's talking."""

import pytest

import lipsdk
from lipsdk_demo.people import Person
from lipsdk_demo.sittings import Sittings
from tests.support.scenes import PHRASES


@pytest.fixture
def unsure(reader, talker_profile):
    """A person of whom nothing is understood."""
    talker_profile.save(lipsdk.profile_path("bed4"))
    return Person(reader.with_min_confidence(1.0), "bed4")


def test_a_refresh_is_called_for_until_the_profile_changes(unsure, spare_takes):
    sitting, take = Sittings().of(unsure), spare_takes[0]
    calls = [sitting.read(unsure, take)["needs_refresh"] for _ in range(8)]
    assert (calls[0], calls[-1]) == (False, True)
    sitting.correct(unsure, take.id, PHRASES[0])
    assert not sitting.read(unsure, spare_takes[1])["needs_refresh"]


def test_what_was_someone_else_leaves_the_profile_and_the_day(unsure, spare_takes, monkeypatch):
    sitting, take, forgotten = Sittings().of(unsure), spare_takes[0], []
    sitting.read(unsure, take)
    sitting.correct(unsure, take.id, PHRASES[0])
    assert unsure.take(take.id).correction
    monkeypatch.setattr(lipsdk.Session, "forget", lambda _, take: forgotten.append(take))
    sitting.unlearn(unsure, take.id)
    assert forgotten == [take]
    assert take.id not in {kept.id for kept in unsure.takes()}
