from hardware.console.placing import settings_for
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.design.placement import place

MATRIX = Matrix(
    goals=Factor("cup", ("G1",)),
    others=(Factor("object", ("pen", "ball")), Factor("light", ("day", "lamp"), slow=True)),
)


def told(levels, last=None):
    def placed(text):
        return place(MATRIX, Condition(*text.split()), 0, target_shift=(0, 0), goal_shift=(0.004, 0), yaw=5)

    return [
        (one.name, one.level, one.remark)
        for one in settings_for(MATRIX, placed(levels), None, last and placed(last))
    ]


def test_each_factor_is_named_and_only_a_slow_ones_change_stands_out():
    assert told("G1 pen day") == [
        ("cup", "G1", "4 mm ahead"),
        ("object", "pen", ""),
        ("light", "day", "check it"),
    ]
    assert told("G1 ball day", last="G1 pen day")[1:] == [("object", "ball", ""), ("light", "day", "")]
    assert told("G1 pen lamp", last="G1 pen day")[2] == ("light", "lamp", "change it now")
