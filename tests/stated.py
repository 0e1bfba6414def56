"""Programs that state what they must give, in comment lines:

%? task mpe            query, the default, mpe or map
%? wet(lawn) 0.35      an answer; one that is not listed has probability 0
%? probability 0.24    mpe, map: the joint probability
%? true fuse           mpe, map: true or false in the result
%? error evidence      refused, with this word in the message
"""

import re
from collections.abc import Callable

import pytest

import plp
from plp.render import error_text


def check_statements(text: str, load: Callable[[], plp.Model]) -> None:
    stated = [line.split(None, 1) for line in re.findall(r"^%\? (.*\S)", text, re.MULTILINE)]
    assert stated
    by_word = dict(stated)
    task = getattr(plp.Model, by_word.get("task", "query"))
    if "error" in by_word:
        with pytest.raises(plp.PlpError) as caught:
            task(load())
        assert not isinstance(caught.value, plp.LimitError)
        shown = re.sub(r"\S+\.pl", "", error_text(caught.value))
        assert by_word["error"].lower() in shown.lower()
    elif task is not plp.Model.query:
        explanation = task(load())
        assert explanation.probability == pytest.approx(float(by_word["probability"]))
        for word, atom in stated:
            if word in ("true", "false"):
                assert explanation.atoms[atom] == (word == "true")
    else:
        answers = task(load())
        expected = dict(" ".join(words).rsplit(None, 1) for words in stated)
        for atom, probability in expected.items():
            assert answers[atom] == pytest.approx(float(probability), rel=1e-6, abs=0), atom
        listed = {answers.position(atom) for atom in expected}
        assert not any(answers.value_at(at) for at in range(len(answers)) if at not in listed)
