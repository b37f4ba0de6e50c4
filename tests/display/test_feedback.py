from gops.display.feedback import feedback_file_names


def test_every_name_gets_a_file_of_its_own_inside_the_folder():
    names = ["Élève", "élève", "../up", "a/b", "a\\b", "NUL", "\x1b", "..", "é" * 300]
    assert feedback_file_names(names) == [
        f"{stem}.txt"
        for stem in ["Élève", "élève (2)", "_up", "a_b", "a_b (2)", "_NUL", "_x1b", "_", "é" * 100]
    ]
