--- Lays out an execution tree as rows of text.
local M = {}

--- Branches are unfolded, those with changes first, until there are this many rows.
local ROWS_AT_FIRST = 40

---@class pathlens.Node
---@field parent? integer
---@field label string
---@field way? string
---@field range? lsp.Range
---@field path? string
---@field input? string
---@field loop boolean
---@field change? pathlens.Change
---@field before? string

---@class pathlens.Branch: pathlens.Node
---@field children pathlens.Branch[]
---@field key string Names it from one save to the next.
---@field paths integer
---@field changed integer
---@field is_open? boolean

---@class pathlens.Row
---@field branch? pathlens.Branch
---@field chunks [string, string?][] Pieces of text, each with its highlight.

local CHANGES = {
  new = { '+ new ', 'PathlensNew' },
  invalid = { '~ invalid ', 'PathlensInvalid' },
  removed = { '- removed ', 'PathlensRemoved' },
  unknown = { '? unknown ', 'PathlensUnknown' },
}

---@param roots pathlens.Branch[]
local function unfold(roots)
  local rows = #roots
  local function visit(wanted, is_depth_first)
    local waiting = vim.list_slice(roots)
    while #waiting > 0 do
      local branch = table.remove(waiting, is_depth_first and #waiting or 1)
      if not branch.is_open and wanted(branch) and rows < ROWS_AT_FIRST then
        branch.is_open, rows = true, rows + #branch.children
      end
      vim.list_extend(waiting, branch.is_open and branch.children or {})
    end
  end
  visit(function(branch)
    return branch.changed > 0
  end, true)
  visit(function()
    return true
  end, false)
end

---@param nodes pathlens.Node[] Parents first.
---@return pathlens.Branch[] roots
function M.build(nodes)
  local roots = {}
  local branches = nodes --[[@as pathlens.Branch[] ]]
  for _, branch in ipairs(branches) do
    local parent = branch.parent and branches[branch.parent + 1]
    branch.children, branch.paths = {}, branch.path and 1 or 0
    branch.changed = branch.path and CHANGES[branch.change] and 1 or 0
    branch.key = vim.fn.sha256(table.concat({ parent and parent.key or '', branch.way or '', branch.label }, ' '))
    table.insert(parent and parent.children or roots, branch)
  end
  for index = #branches, 1, -1 do
    local branch = branches[index]
    local parent = branch.parent and branches[branch.parent + 1]
    if parent then
      parent.paths, parent.changed = parent.paths + branch.paths, parent.changed + branch.changed
    end
  end
  unfold(roots)
  return roots
end

---@param branch pathlens.Branch
---@param lead string
---@param chosen? string
---@param noun string
---@return [string, string?][]
local function chunks_of(branch, lead, chosen, noun)
  local chunks = { { lead, 'Comment' }, { branch.way and branch.way .. ' → ' or '', 'Comment' } }
  if branch.path and branch.path == chosen then
    table.insert(chunks, { '▌chosen ', 'PathlensChosen' })
  end
  table.insert(chunks, CHANGES[branch.change] or { '' })
  table.insert(chunks, { (branch.loop and '↻ ' or '') .. branch.label, not branch.path and 'Identifier' or nil })
  if branch.before then
    table.insert(chunks, { (' (before: %s)'):format(branch.before), 'Comment' })
  end
  if branch.input then
    table.insert(chunks, { '  ' .. branch.input, 'Comment' })
  end
  if #branch.children > 0 and not branch.is_open then
    local changed = branch.changed > 0 and (', %d changed'):format(branch.changed) or ''
    table.insert(
      chunks,
      { (' ▸ %d %s%s%s'):format(branch.paths, noun, branch.paths == 1 and '' or 's', changed), 'Comment' }
    )
  end
  return chunks
end

---@param roots pathlens.Branch[]
---@param folds table<string, boolean> Whether the user has opened or closed a branch, by its key.
---@param chosen? string The id of the chosen path.
---@param noun string What a leaf stands for.
---@return pathlens.Row[]
function M.rows(roots, folds, chosen, noun)
  local rows = {}
  local function add(branch, lead, indent)
    if folds[branch.key] ~= nil then
      branch.is_open = folds[branch.key]
    end
    table.insert(rows, { branch = branch, chunks = chunks_of(branch, lead, chosen, noun) })
    for index, child in ipairs(branch.is_open and branch.children or {}) do
      local is_last = index == #branch.children
      add(child, indent .. (is_last and '└ ' or '├ '), indent .. (is_last and '  ' or '│ '))
    end
  end
  for _, root in ipairs(roots) do
    add(root, '', '')
  end
  return rows
end

return M
