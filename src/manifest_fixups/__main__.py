from manifest_fixups.cli import main

raise SystemExit(main())
