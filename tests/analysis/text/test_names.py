import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.text.names import check_name, slug


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Should we cut prices by 20%?", "should-we-cut-prices-by-20"),
        ("¿Deberíamos subir los precios un 15 %? 📈", "deberíamos-subir-los-precios-un-15"),
        ("値上げすべきか？", "値上げすべきか"),
        ("क्या करें?", "क्या-करें"),
        ("../../ 📈", "decision"),
    ],
)
def test_a_name_is_made_from_a_question_in_any_script(question, name):
    assert slug(question) == name


@given(st.text(max_size=200) | st.text("\u0301a ", max_size=4))
def test_every_made_name_is_allowed_with_a_suffix(question):
    assert check_name(f"{slug(question)}-99")
