from graphmatch.cli import main

raise SystemExit(main())
