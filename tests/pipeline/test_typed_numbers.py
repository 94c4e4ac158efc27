import json

import numpy as np
import pytest

from megimg._recipes.geometry_values import parse_affine, parse_corners, parse_perspective

MATRIX = [[-0.5, 0, 120], [0.25, 2, -7]]
CORNERS = [[10, 20], [300, 25], [310, 400], [-5, 390]]
X_FIRST, Y_FIRST = "10,20\n300,25\n310,400\n-5,390", "20,10\n25,300\n400,310\n390,-5"
POINTS = [{"x": x, "y": y} for x, y in CORNERS]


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
        ",0,1,2\n0,-0.5,0,120\n1,0.25,2,-7\n",
        ",a,b,c\n0,-0.5,0,120\n1,0.25,2,-7\n",
        "Row-major 2x3\n-0.5 0 120\n0.25 2 -7\n",
        "Camera 2 matrix\nm1 m2 m3\n-0.5 0 120\n0.25 2 -7\n",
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
        ",0,1\n0,10,20\n1,300,25\n2,310,400\n3,-5,390\n",
        "Scan 3,,\n,0,1,\n0,10,20,\n1,300,25,\n2,310,400,\n3,-5,390,\n",
        f"0,1\n{X_FIRST}",
        f"From the top left corner\n{X_FIRST}",
        f"Corners (x, y)\n{CORNERS}",
        "name,y,x\n top left ,20,10\nb,25,300\nc,400,310\nd,390,-5",
        f"Page 2\n{X_FIRST}",
        f"Origin at x=0 y=0\n{X_FIRST}",
        f"# x, y\n{CORNERS}",
        f"Corners x and y\ny,x\n{Y_FIRST}",
        f"Corners of the page, as x then y\n{X_FIRST.replace(',', ' ')}",
        f"# y is down, x is right\n{X_FIRST}",
        f"# y,x\n{Y_FIRST.replace(',', ' ')}",
        "y1,x1,y2,x2,y3,x3,y4,x4\n" + Y_FIRST.replace("\n", ","),
        "row,x_mm,y,x\n0,1,20,10\n1,30,25,300\n2,31,400,310\n3,0,390,-5",
        "index,axis-0,axis-1\n0,20,10\n1,25,300\n2,400,310\n3,390,-5",
        json.dumps(POINTS),
        json.dumps({"page": 1, "corners": POINTS}, indent=2),
        str([{"id": 7, "y": y, "x": x} for x, y in CORNERS]),
        " ".join(f"Point(y={y}, x={x})" for x, y in CORNERS),
        "\n".join(f"- y: {y}\n  x: {x}" for x, y in CORNERS),
    ],
)
def test_corners(text):
    assert parse_corners(text) == CORNERS


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "headings",
    [
        "Y (px),X (px)",
        "y [pixels],x [pixels]",
        "y_px,x_px",
        "Y/px,X/px",
        "cornerY,cornerX",
        "YPos,XPos",
        '"Position Y","Position X"',
        "Row (px),Column (px)",
        "r,c",
        "v,u",
        "top,left",
    ],
)
def test_headings_say_which_column_is_x(headings, delimiter):
    for comment in "", "Scan 3\n\n":
        text = f"{comment}{headings}\n{Y_FIRST}".replace(",", delimiter)
        assert parse_corners(text) == CORNERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"lat,lon\n{Y_FIRST}", "'lat,lon' do not say which column is x"),
        (f"x,height\n{X_FIRST}", "do not say which column is x"),
        (f"X (mm),Y (mm)\n{X_FIRST}", r"'X \(mm\)' is not in pixels"),
        (f"x %,y %\n{X_FIRST}", "is not in pixels"),
        (f"Given as y/x\n{Y_FIRST}", "puts y before x"),
        (f"x,y\n{X_FIRST}\nx,y\n{X_FIRST}", "'x' on line 6 is not a finite number"),
        (f"y,x,score\n{Y_FIRST}", "one value under each"),
        ("src_x,src_y,dst_x,dst_y\n" + "1,2,3,4\n" * 4, "several columns may be x or y"),
        ("x1,y1,x2,y2,x3,y3,x4,y4\n" + "1,2,3,4,5,6,7,8\n" * 2, "got 16 numbers"),
        (X_FIRST.replace("10,20", "nan,20"), "'nan' on line 1 is not a finite number"),
        (X_FIRST.replace("10,20", "1O,20"), "since '1O' is not a number"),
        ("x,y\n" + X_FIRST.replace("10,20", "ten,20"), "'ten' on line 2 is not a finite number"),
        ("x,y\n" + X_FIRST.replace("300", ""), "line 3 has nothing under 'x'"),
        (json.dumps([{"x": 10}, *POINTS[1:]]), "one x and one y"),
        (json.dumps([{"x": None, "y": 1}, *POINTS[1:]]), "'null' is not a finite number"),
        ("x=10,5 y=20,5\n" * 4, "decimals with a point"),
    ],
)
def test_corners_that_could_be_misread_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse_corners(text)


@pytest.mark.parametrize(
    "row", ["nan nan 5", "NaN,NaN,NaN", "-inf inf 5", "None None 5", "NA NA 5"]
)
@pytest.mark.parametrize("parse", [parse_affine, parse_perspective])
def test_a_first_row_without_numbers_is_no_title(parse, row):
    with pytest.raises(ValueError, match="on line 1 is not a finite number"):
        parse(f"{row}\n1 0 0\n0 1 0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "got 0 numbers"),
        ("1", "put quotes"),
        ("1 0 0 0 1", "got 5 numbers"),
        ("1 0; 0 1; 5 5", "in rows of 2, 2, 2"),
        ("1 0 0\n0 l 0", "'l' on line 2 is not a finite number"),
        ("l O 0\n0 1 0", "'l O 0' was taken as a title"),
        ("l O 5\n1 0 0\n0 1 0", "'l O 5' is no row of numbers"),
        ("row,col,shift\n1,0,0\n0,1,0", "puts y before x"),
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
