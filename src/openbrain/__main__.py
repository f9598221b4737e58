from openbrain.doors.cli import main

main()
