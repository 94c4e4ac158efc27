import numpy as np
import pytest

from megimg._pipeline.commands.geometry_values import parse_affine, parse_corners

MATRIX = [[-0.5, 0, 120], [0.25, 2, -7]]
CORNERS = [[10, 20], [300, 25], [310, 400], [-5, 390]]


@pytest.mark.parametrize(
    "text",
    [
        "-0.5,0,120,0.25,2,-7",
        "-.5 0 +120 .25 2. -7",
        "-0.5;0;120;0.25;2;-7",
        "[-0.5 0 1.2E+2; 2.5e-1 2 -7; 0 0 1];",
        "−0.5, 0, 120\n0.25,\N{NO-BREAK SPACE}2, −7\n",
        "{{-0.5, 0, 120}, {0.25, 2, -7}}",
        "M = np.float32([[-0.5, 0, 120], [0.25, 2, -7]])  # from OpenCV",
        "tensor([[-0.5, 0, 120],\n [0.25, 2, -7]], device='cuda:0', dtype=torch.float64)",
        "array([-0.5, 0, 120, 0.25,\n       2, -7])",
        str(MATRIX),
        str(np.array(MATRIX)),
        repr(np.array(MATRIX, np.float32)),
        repr([list(row) for row in np.array(MATRIX)]),
    ],
)
def test_a_matrix_as_typed_or_pasted(text):
    assert parse_affine(text) == MATRIX


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff-0.5,0,120\r\n,,\r\n0.25,2,-7\r\n\r\n",
        "Camera 2, 2031-05-04\n\na,b,c\n# the first row\n-0.5\t0\t120\n0.25\t2\t-7 // last\n",
        '"-0.5";"0";"120"\n"0.25";"2";"-7"\n',
        "-0,5;0;120\n0,25;2;-7\n",
        "-0.5\n0\n120\n0.25\n2\n-7\n",
        '{"matrix": [\n [\n  -0.5,\n  0,\n  120\n ],\n [\n  0.25,\n  2,\n  -7\n ]\n]}',
    ],
)
def test_a_matrix_in_a_text_file(content, tmp_path):
    (tmp_path / "m").write_bytes(content.encode())
    assert parse_affine(str(tmp_path / "m")) == MATRIX


def test_a_matrix_in_a_npy_file(tmp_path):
    np.save(tmp_path / "m.npy", np.asfortranarray(MATRIX, ">f4"))
    assert parse_affine(str(tmp_path / "m.npy")) == MATRIX


@pytest.mark.parametrize(
    "text",
    [
        "10,20 300,25 310,400 -5,390",
        "(10, 20), (300, 25), (310, 400), (-5, 390)",
        "x,y\n10,20\n300,25\n310,400\n-5,390",
        ",corner,x,y\n0,top left,10,20\n1,top right,300,25\n2,,310,400\n3,,-5,390\n\n",
        "Y,X\n20,10\n25,300\n400,310\n390,-5",
        repr(np.array(CORNERS, np.int32)[:, None]),
    ],
)
def test_corners(text):
    assert parse_corners(text) == CORNERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "got 0 numbers"),
        ("1", "put quotes"),
        ("1 0 0 0 1", "got 5 numbers"),
        ("1 0; 0 1; 5 5", "in rows of 2, 2, 2"),
        ("1 0 0\n0 l 0", "'l' on line 2 is not a finite number"),
        ("l O 0\n0 1 0", "'l O 0' was taken as a title"),
        ("#N/A,0,0\n0,1,0", "'#N/A' on line 1"),
        ("1 0 nan 0 1 0", "'nan' is not a finite number"),
        ("1 0 1e999 0 1 0", "'1e999' is not a finite number"),
        ("1;0;1,200\n0;1;0", "nothing between thousands"),
        ("0,5 0 0 0 1 0", "decimals with a point"),
        ("matrix(1, 0, 0, 1, 20, 30)", "'matrix' is not a finite number"),
    ],
)
def test_anything_else_is_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_affine(text)
