"""The app's machinery: what a page needs in order to stay short and compute nothing.

- `shell`: navigation, sidebar and start-up. `PAGES` lists the pages.
- `state`: the user's `Analysis`, and how to change it.
- `results`: the ranking of that analysis.
- `tasks`: `background`, for any long call. `cache`: `cached`, for any short one.
- `network`: the interactive graph. `widgets`: literal text, charts, tabs and downloads.
- `findings`: the verdict, the edge table and the notes, alike on every page.

Each subpackage holds the parts of one page, and `learning` those of Learn.
"""
