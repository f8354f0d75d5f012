from streamsed.bus import Bus
from streamsed.feed import Feed
from streamsed.messages import Caption, Event, Level
from tests import made


async def test_a_subscriber_that_is_behind_loses_its_oldest_and_holds_up_no_other():
    bus = Bus()
    slow, quick = bus.subscribe("slow", Event, limit=2), bus.subscribe("quick", Event, Caption)
    bus.publish_all([*(made.event(id) for id in "abc"), made.caption("d")])
    bus.close()
    assert ([x.id async for x in slow], slow.dropped) == (["b", "c"], 1)
    assert [x.id async for x in quick] == ["a", "b", "c", "d"]


def test_meters_never_push_an_event_out_of_a_frozen_screens_feed():
    feed = Feed()
    feed.put(made.event())
    for _ in range(50_000):
        feed.put(Level("mic", made.NOON, -40, False, False, ()))
    taken = feed.take()
    assert taken[0] == made.event()
    assert len(taken) < 5000
