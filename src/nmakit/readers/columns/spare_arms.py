"""Columns left over beside a row's arms that look like one more arm."""

from collections.abc import Mapping

from nmakit.headers.meaning import words_of
from nmakit.headers.vocabulary import OF_PATIENTS, ROLE_OF
from nmakit.network.read_error import choice
from nmakit.readers.columns.profile import TableProfile
from nmakit.readers.layout import Slot, as_columns, slot_name

_OF_ARMS = ("treatment", "events", "mean", "sd", "se", "n", "exposure")


def ask_if_spare_arm(profile: TableProfile, headers: Mapping[Slot, str]) -> None:
    """Ask about a name and a result with a word in common: "extra arm, extra events"."""
    arm = max((k for role, k in headers if role == "treatment"), default=0) + 1
    roles = [role for role in _OF_ARMS[1:] if (role, arm - 1) in headers]
    if arm < 3 or not {"events", "mean"} & set(roles) or ("treatment", arm) in profile.stated:
        return
    spare: dict[frozenset[str], dict[str, str]] = {}
    for name, column in profile.table.columns.items():
        if name in headers.values() or column.blank.all():
            continue
        known, words = profile.meanings[name], set(words_of(name))
        naming = {word for word in words if ROLE_OF.get(word) == "treatment"}
        if known.role in roles:
            role, own = known.role, known.words | {known.mark} - {""}
        elif naming and profile.is_label(name):
            role, own = "treatment", frozenset(words - naming)
        else:
            continue
        # A numbered arm is either read already or one of the row's own, as pairwise() leaves it.
        if own and not own & OF_PATIENTS and not known.arm:
            spare.setdefault(own, {}).setdefault(role, name)
    for found in spare.values():
        if "treatment" in found and {"events", "mean"} & found.keys():
            slots = {
                slot: name for slot, name in headers.items() if slot[1] and slot[0] in _OF_ARMS
            }
            slots |= {(role, arm): name for role, name in found.items()}
            row = profile.example_row(found.values())
            profile.issues.ask(
                f"{profile.locate(row)} has {profile.quote(row, found.values())}. Is that another "
                "arm?",
                [
                    choice("Yes", columns=as_columns(slots)),
                    choice("No: leave it out", columns={slot_name(("treatment", arm)): ""}),
                ],
                profile.cells(row, found.values()),
            )
            return
