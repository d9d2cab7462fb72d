from oovimpute.cli import main

raise SystemExit(main())
