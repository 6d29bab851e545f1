"""The app's machinery: what a page needs in order to stay short and compute nothing.

- `shell`: what surrounds a page, and start-up. `navigation` lists the pages.
- `state`: the `Analysis` on screen, and how to change it. It lives in `workspace.store`.
- `visitor`: the browser's secret. `keeping`: its shelf of analyses. `link`: the address bar.
- `results`: the ranking of that analysis.
- `tasks`: `background`, for any long call. For a short one, `workspace.cache.cached`.
- `network`: the interactive graph. `widgets`: literal text, controls, tabs and downloads.
- `findings`: the verdict, the edge table and the notes, alike on every page.
- `exploring`: the button that opens a result of another page in Explore.

Each subpackage holds the parts of one page, and `learning` those of Learn.
"""
