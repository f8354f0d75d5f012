from streamsed.mqtt.outbox import Outbox
from tests import made


def drained(outbox):
    sent = []
    while waiting := outbox.first():
        message = waiting.to_send()
        sent.append((message.id, getattr(message, "type", "caption"), message.replayed))
        outbox.sent(waiting)
    return sent


def test_a_live_alert_overtakes_the_backlog_which_stays_in_order_and_is_marked():
    outbox = Outbox(100)
    outbox.add(made.event("old"), alert=True, live=False)
    outbox.add(made.caption("words"), alert=False, live=False)
    outbox.add(made.event("old", "end"), alert=True, live=True)
    outbox.add(made.event("knock"), alert=False, live=True)
    outbox.add(made.event("fire"), alert=True, live=True)
    outbox.add(made.event("fire", "end"), alert=True, live=True)
    assert drained(outbox) == [
        ("fire", "start", False),
        ("fire", "end", False),
        ("old", "start", True),
        ("words", "caption", True),
        ("old", "end", False),
        ("knock", "start", False),
    ]


def test_what_was_unacknowledged_when_the_broker_went_is_a_replay():
    outbox = Outbox(100)
    outbox.add(made.event("fire"), alert=True, live=True)
    outbox.disconnected()
    assert drained(outbox) == [("fire", "start", True)]


def test_a_full_outbox_says_what_it_dropped_and_drops_alerts_last():
    outbox = Outbox(2)
    dropped = [
        x.id
        for id, alert in (("fire", True), ("a", False), ("b", False), ("bell", True), ("co", True))
        for x in outbox.add(made.event(id), alert=alert, live=False)
    ]
    assert dropped == ["a", "b", "fire"]
    assert [id for id, *_ in drained(outbox)] == ["bell", "co"]
