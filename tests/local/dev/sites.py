"""The site of `daybell dev --clock` over a test's own world, which needs no server of its own."""

from contextlib import closing, contextmanager, nullcontext

from daybell.local.dev.events import PostingBus
from daybell.local.dev.front import Front
from daybell.local.dev.memory import Memory
from daybell.local.dev.phones import Phones
from daybell.local.dev.site import Site
from daybell.local.dev.stopped_clock import StoppedClockPipeline
from daybell.local.sandbox.combined import Sandboxes


@contextmanager
def site_over(world, wipe=None):
    """Yields its address. The test may move the world's clock, and so may the page. A reset needs `wipe`."""
    with closing(Memory(":memory:")) as memory:
        site, services = Site(), world.services
        phones = Phones(services, Sandboxes(world.sandbox, world.clock.now), services.bus, memory)
        pipeline = StoppedClockPipeline(services, phones, services.bus, memory)
        pipeline.bus = PostingBus(memory, None)
        with site.open(lambda: nullcontext(pipeline), wipe), Front(0, site.respond, site.now) as front:
            yield front.url
