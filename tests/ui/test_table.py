from rich.text import Text
from textual.app import App

from streamsed.ui.table import Table


async def test_a_row_that_is_drawn_before_it_is_measured_is_not_left_cut_short():
    app, table = App(), Table()
    table.styles.height = 9
    async with app.run_test() as pilot:
        await app.mount(table)
        table.add_column("heard")
        await pilot.pause()
        table.add_row(Text("the doorbell rings"))
        table.render_line(1)
        await pilot.pause()
        assert "the doorbell rings" in table.render_line(1).text
