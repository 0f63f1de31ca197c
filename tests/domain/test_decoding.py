import pytest

from daybell.domain.decoding import NotUnicodeError, decode

TEXT = "{caf\N{LATIN SMALL LETTER E WITH ACUTE}\r\n\N{PILL}}"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_every_unicode_encoding_gives_the_same_text(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_code_page_is_refused_with_its_line_however_far_down(mark):
    with pytest.raises(NotUnicodeError, match="line 5001 "):
        decode(mark + b"plain\n" * 5000 + b"caf\xe9 au lait")
