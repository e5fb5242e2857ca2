import lipsdk


def test_a_list_of_one_phrase_is_kept_and_an_empty_one_leaves_nothing():
    lipsdk.set_unfinished_phrases("ana", ["Good\nnight "])
    assert lipsdk.unfinished_phrases("ana") == ["Good night"]
    lipsdk.set_unfinished_phrases("ana", [])
    assert lipsdk.list_unfinished() == []


def test_any_take_can_be_dropped_before_learning_and_is_asked_for_again(reader, talker_profile):
    enrollment = reader.guide("ana", talker_profile.phrases)
    for take in talker_profile.takes[:3]:
        enrollment.offer(take)
    first, second, third = lipsdk.unfinished_takes("ana")
    lipsdk.drop_unfinished_takes("ana", [second.id])
    lipsdk.set_unfinished_phrases("ana", [])
    assert [take.id for take in lipsdk.unfinished_takes("ana")] == [first.id, third.id]
    assert reader.guide("ana", talker_profile.phrases).prompt == second.text
