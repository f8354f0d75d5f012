from streamsed.cli import main

main(prog_name="streamsed")
