<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN" sourcelanguage="en">
<context>
    <name>Feltsight</name>
    <message>
        <source>+ {amount} (no chip)</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>+ {amount}（无此筹码）</translation>
    </message>
    <message>
        <source>A card is face down</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>有一张牌未翻开</translation>
    </message>
    <message>
        <source>A card&apos;s corner is hidden</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>有牌角被遮挡</translation>
    </message>
    <message>
        <source>A deck can be checked only with no wager on the table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>台面无注码时才能验牌</translation>
    </message>
    <message>
        <source>A joker is showing</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>出现王牌</translation>
    </message>
    <message>
        <source>A marked card is hard to read</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>标出的牌难以辨认</translation>
    </message>
    <message>
        <source>A minimum must be above 0 and at most its maximum</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>最低额须大于0且不高于最高额</translation>
    </message>
    <message>
        <source>A recording cannot be read: {cause}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>无法读取录像：{cause}</translation>
    </message>
    <message>
        <source>About {paid} was put down, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>约赔了 {paid}，应赔 {due}</translation>
    </message>
    <message>
        <source>Acknowledge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已知悉</translation>
    </message>
    <message>
        <source>After</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>之后</translation>
    </message>
    <message>
        <source>Alert in round {number}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>第{number}局的警报</translation>
    </message>
    <message>
        <source>Alerts</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>警报</translation>
    </message>
    <message>
        <source>All 52 cards are there, once each</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>52张牌齐全，无重复</translation>
    </message>
    <message>
        <source>Another card could be hidden</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>可能还有牌被遮挡</translation>
    </message>
    <message>
        <source>Ante</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>底注</translation>
    </message>
    <message>
        <source>Are these all the cards?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>牌是否齐全？</translation>
    </message>
    <message>
        <source>Ask for the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请玩家下{wager}</translation>
    </message>
    <message>
        <source>At least {paid} was put down, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>至少赔了 {paid}，应赔 {due}</translation>
    </message>
    <message>
        <source>Badge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>工卡</translation>
    </message>
    <message>
        <source>Badge, staff number or name</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>刷卡、输入工号或点选姓名</translation>
    </message>
    <message>
        <source>Banker</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>庄家</translation>
    </message>
    <message>
        <source>Banker pair</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>庄对</translation>
    </message>
    <message>
        <source>Banker&apos;s {won} beats Player&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>庄家 {won} 胜闲家 {lost}</translation>
    </message>
    <message>
        <source>Before</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>之前</translation>
    </message>
    <message>
        <source>Bets are closed</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已停止下注</translation>
    </message>
    <message>
        <source>Bets ▶</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>注码 ▶</translation>
    </message>
    <message>
        <source>Bonus</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>奖励注</translation>
    </message>
    <message>
        <source>Both have {hand}: a copy {verb}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>双方均为{hand}：同牌{verb}</translation>
    </message>
    <message>
        <source>CHECK</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请核对</translation>
    </message>
    <message>
        <source>Call the supervisor</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请呼叫主管</translation>
    </message>
    <message>
        <source>Camera fault</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头故障</translation>
    </message>
    <message>
        <source>Camera misread</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头误读</translation>
    </message>
    <message>
        <source>Camera {number} cannot read the cards: check its focus and the light</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}无法识别牌面：请检查对焦和光线</translation>
    </message>
    <message>
        <source>Camera {number} cannot read the table: most zones are hidden or never at rest</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}无法识别台面：多数区域被遮挡或一直在动</translation>
    </message>
    <message>
        <source>Camera {number} has no colour (night mode)</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}无色彩（夜视模式）</translation>
    </message>
    <message>
        <source>Camera {number} is bumped</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}已移位</translation>
    </message>
    <message>
        <source>Camera {number} is covered</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}被遮挡</translation>
    </message>
    <message>
        <source>Camera {number} is dark</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}画面过暗</translation>
    </message>
    <message>
        <source>Camera {number} is frozen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}画面冻结</translation>
    </message>
    <message>
        <source>Camera {number} is lost ({cause})</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}连接中断（{cause}）</translation>
    </message>
    <message>
        <source>Camera {number} is mirrored; turn off its mirror setting</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}画面为镜像，请关闭镜像设置</translation>
    </message>
    <message>
        <source>Camera {number} keeps moving</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}持续晃动</translation>
    </message>
    <message>
        <source>Camera {number}: no image</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头{number}：无图像</translation>
    </message>
    <message>
        <source>Change dealer</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>更换荷官</translation>
    </message>
    <message>
        <source>Change game</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>更换游戏</translation>
    </message>
    <message>
        <source>Check deck</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>验牌</translation>
    </message>
    <message>
        <source>Check the dealer&apos;s hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请检查庄家手牌</translation>
    </message>
    <message>
        <source>Check the felt, and confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请核对台面后确认</translation>
    </message>
    <message>
        <source>Check the marked cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请核对标出的牌</translation>
    </message>
    <message>
        <source>Check the {wager} spot</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请检查{wager}投注区</translation>
    </message>
    <message>
        <source>Checked on the felt</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已核对台面</translation>
    </message>
    <message>
        <source>Chips stand on the ring</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>筹码压线</translation>
    </message>
    <message>
        <source>Choose the reason, then use the badge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请先选择原因，再刷卡</translation>
    </message>
    <message>
        <source>Close</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Close table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>关台</translation>
    </message>
    <message>
        <source>Collected</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已收取</translation>
    </message>
    <message>
        <source>Confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>确认</translation>
    </message>
    <message>
        <source>Count the cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请清点牌数</translation>
    </message>
    <message>
        <source>Create the administrator</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>创建管理员</translation>
    </message>
    <message>
        <source>DEAD</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>废牌</translation>
    </message>
    <message>
        <source>Dead hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>手牌作废</translation>
    </message>
    <message>
        <source>Dead hand: the wagers are returned</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>手牌作废：退还注码</translation>
    </message>
    <message>
        <source>Deal</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>发牌</translation>
    </message>
    <message>
        <source>Deal by hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>手动开局</translation>
    </message>
    <message>
        <source>Dealer</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>庄家</translation>
    </message>
    <message>
        <source>Dealer&apos;s error</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>荷官失误</translation>
    </message>
    <message>
        <source>Dealer&apos;s {hand} does not qualify</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>庄家{hand}，不成局</translation>
    </message>
    <message>
        <source>Dealer&apos;s {won} beats Player&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>庄家 {won} 胜闲家 {lost}</translation>
    </message>
    <message>
        <source>Deck check: {count} cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>验牌：{count}张</translation>
    </message>
    <message>
        <source>Demo</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>演示</translation>
    </message>
    <message>
        <source>Doubled</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>重复</translation>
    </message>
    <message>
        <source>Draw a card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>补一张牌</translation>
    </message>
    <message>
        <source>Draws</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>补牌</translation>
    </message>
    <message>
        <source>Drill</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>测验</translation>
    </message>
    <message>
        <source>End manual entry</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>结束手动输入</translation>
    </message>
    <message>
        <source>End round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>结束本局</translation>
    </message>
    <message>
        <source>End the round first</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请先结束本局</translation>
    </message>
    <message>
        <source>Enter it, or confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请输入或确认</translation>
    </message>
    <message>
        <source>Enter the wager</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请输入注码</translation>
    </message>
    <message>
        <source>Enter the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请输入{wager}</translation>
    </message>
    <message>
        <source>Every seat needs its {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>每个座位都须下{wager}</translation>
    </message>
    <message>
        <source>Every wager goes back to the player</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>所有注码退还玩家</translation>
    </message>
    <message>
        <source>FOLD</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>弃牌</translation>
    </message>
    <message>
        <source>Feltsight: players</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Feltsight：玩家屏</translation>
    </message>
    <message>
        <source>Finished</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已结束</translation>
    </message>
    <message>
        <source>Fold</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>弃牌</translation>
    </message>
    <message>
        <source>Fold or play</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>跟注或弃牌</translation>
    </message>
    <message>
        <source>Folded</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>弃牌</translation>
    </message>
    <message>
        <source>Folded with {hand}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>弃牌（{hand}）</translation>
    </message>
    <message>
        <source>Folded; turn the hand over if it is tucked</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已弃牌；若牌压在边注下请翻开</translation>
    </message>
    <message>
        <source>Free play</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>自由练习</translation>
    </message>
    <message>
        <source>HELD</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>暂缓</translation>
    </message>
    <message>
        <source>House win</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赌台输赢</translation>
    </message>
    <message>
        <source>How long is the straight?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>顺子有几张？</translation>
    </message>
    <message>
        <source>Insurance</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>保险</translation>
    </message>
    <message>
        <source>Jokers: {count}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>王牌：{count}</translation>
    </message>
    <message>
        <source>LOSE</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>输</translation>
    </message>
    <message>
        <source>Last rounds</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>最近牌局</translation>
    </message>
    <message>
        <source>Later ▶</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>下一局 ▶</translation>
    </message>
    <message>
        <source>Limits</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>限红</translation>
    </message>
    <message>
        <source>Manual entry</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>手动输入</translation>
    </message>
    <message>
        <source>Maximum</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>最高</translation>
    </message>
    <message>
        <source>Menu</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>菜单</translation>
    </message>
    <message>
        <source>Minimum</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>最低</translation>
    </message>
    <message>
        <source>Misdeal</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>发错牌</translation>
    </message>
    <message>
        <source>Missing</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>缺少</translation>
    </message>
    <message>
        <source>Move it, or tap its name</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请挪动或点选该牌</translation>
    </message>
    <message>
        <source>Move the hands apart</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请将各手牌分开</translation>
    </message>
    <message>
        <source>Move the {wager} inside its ring</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请将{wager}移入圈内</translation>
    </message>
    <message>
        <source>Name</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>姓名</translation>
    </message>
    <message>
        <source>Name the hand, then the payout</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>先答牌型，再答赔付</translation>
    </message>
    <message>
        <source>New play money</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>重置练习筹码</translation>
    </message>
    <message>
        <source>New round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>新一局</translation>
    </message>
    <message>
        <source>Next</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>下一题</translation>
    </message>
    <message>
        <source>No action</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>不计输赢</translation>
    </message>
    <message>
        <source>No more bets</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>停止下注</translation>
    </message>
    <message>
        <source>No wager was seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未看到注码</translation>
    </message>
    <message>
        <source>No {wager} was seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未看到{wager}</translation>
    </message>
    <message>
        <source>Nobody</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>都不补</translation>
    </message>
    <message>
        <source>Nobody has this role yet: add someone under Menu, People</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>尚无人担任此职务：请在“菜单 &gt; 员工”中添加</translation>
    </message>
    <message>
        <source>None</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>无</translation>
    </message>
    <message>
        <source>Not a card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>不是牌</translation>
    </message>
    <message>
        <source>Not collected</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未收取</translation>
    </message>
    <message>
        <source>Not recording: {cause}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未在录像：{cause}</translation>
    </message>
    <message>
        <source>Not settled</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未结算</translation>
    </message>
    <message>
        <source>Not watching: {error}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>识别已停止：{error}</translation>
    </message>
    <message>
        <source>OK</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>确定</translation>
    </message>
    <message>
        <source>One stack could hide another</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>筹码可能互相遮挡</translation>
    </message>
    <message>
        <source>Open table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>开台</translation>
    </message>
    <message>
        <source>PAST ROUND {number} at {time}: do not pay</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>历史记录 第{number}局 {time}：请勿赔付</translation>
    </message>
    <message>
        <source>PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>PIN码</translation>
    </message>
    <message>
        <source>PRACTICE</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>练习</translation>
    </message>
    <message>
        <source>PUSH</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>和</translation>
    </message>
    <message>
        <source>Paid</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已赔付</translation>
    </message>
    <message>
        <source>Password</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>密码</translation>
    </message>
    <message>
        <source>Pay how much in all?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>共赔付多少？</translation>
    </message>
    <message>
        <source>Pay {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赔付 {amount}</translation>
    </message>
    <message>
        <source>Payment not counted</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赔付未能清点</translation>
    </message>
    <message>
        <source>Pays</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赔率</translation>
    </message>
    <message>
        <source>People</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>员工</translation>
    </message>
    <message>
        <source>Place your bets</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请下注</translation>
    </message>
    <message>
        <source>Play</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>跟注</translation>
    </message>
    <message>
        <source>Play money {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>练习筹码 {amount}</translation>
    </message>
    <message>
        <source>Player</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>闲家</translation>
    </message>
    <message>
        <source>Player pair</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>闲对</translation>
    </message>
    <message>
        <source>Player&apos;s dispute</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>玩家争议</translation>
    </message>
    <message>
        <source>Player&apos;s {won} beats Banker&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>闲家 {won} 胜庄家 {lost}</translation>
    </message>
    <message>
        <source>Player&apos;s {won} beats Dealer&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>闲家 {won} 胜庄家 {lost}</translation>
    </message>
    <message>
        <source>Recognition failed and is restarting ({error})</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>识别出错，正在重启（{error}）</translation>
    </message>
    <message>
        <source>Remove</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>删除</translation>
    </message>
    <message>
        <source>Remove the badge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>注销工卡</translation>
    </message>
    <message>
        <source>Removed {name}.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已删除{name}。</translation>
    </message>
    <message>
        <source>Repeat</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>再次输入</translation>
    </message>
    <message>
        <source>Restore round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>恢复本局</translation>
    </message>
    <message>
        <source>Restore seat {seat}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>恢复{seat}号位</translation>
    </message>
    <message>
        <source>Right: {answer}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>正确：{answer}</translation>
    </message>
    <message>
        <source>Role</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>职务</translation>
    </message>
    <message>
        <source>Round {number}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>第{number}局</translation>
    </message>
    <message>
        <source>Rounds</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>局数</translation>
    </message>
    <message>
        <source>Rounds are not being stored: {cause}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>牌局未能保存：{cause}</translation>
    </message>
    <message>
        <source>Run of {length}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{length}张顺</translation>
    </message>
    <message>
        <source>Save</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>保存</translation>
    </message>
    <message>
        <source>Saved {name}.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已保存{name}。</translation>
    </message>
    <message>
        <source>Seat {seat}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{seat}号位</translation>
    </message>
    <message>
        <source>Seat {seat}, {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{seat}号位 {wager}</translation>
    </message>
    <message>
        <source>Seat {seat}: {text}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{seat}号位：{text}</translation>
    </message>
    <message>
        <source>Set</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>设定</translation>
    </message>
    <message>
        <source>Set the {wager} stacks side by side</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请并排摆放{wager}的筹码</translation>
    </message>
    <message>
        <source>Settle the wagers</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请结算</translation>
    </message>
    <message>
        <source>Sign</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>签核</translation>
    </message>
    <message>
        <source>Sign in</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>登录</translation>
    </message>
    <message>
        <source>Sign in to {purpose}.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请登录以{purpose}。</translation>
    </message>
    <message>
        <source>Sign out</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>退出登录</translation>
    </message>
    <message>
        <source>Since the table opened</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>开台以来</translation>
    </message>
    <message>
        <source>Something that is not a chip lies there</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>有非筹码物品</translation>
    </message>
    <message>
        <source>Spread evenly, or confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请均匀摊开或确认</translation>
    </message>
    <message>
        <source>Spread the cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请摊开牌</translation>
    </message>
    <message>
        <source>Square the toke on {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请码齐{wager}的小费</translation>
    </message>
    <message>
        <source>Square the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请码齐{wager}</translation>
    </message>
    <message>
        <source>Staff number</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>工号</translation>
    </message>
    <message>
        <source>Stands</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>不补牌</translation>
    </message>
    <message>
        <source>Supervisor signs</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>需主管签核</translation>
    </message>
    <message>
        <source>Supervisor: close the table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>主管：关台</translation>
    </message>
    <message>
        <source>Supervisor: give the reason</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>主管：请选择原因</translation>
    </message>
    <message>
        <source>Supervisor: open the table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>主管：开台</translation>
    </message>
    <message>
        <source>Supervisor: set the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请主管核定{wager}</translation>
    </message>
    <message>
        <source>Supervisor: {change}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>主管：{change}</translation>
    </message>
    <message>
        <source>TIE</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>和</translation>
    </message>
    <message>
        <source>Table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赌台</translation>
    </message>
    <message>
        <source>Take {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>收取 {amount}</translation>
    </message>
    <message>
        <source>Tap a seat and a wager to bet</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>点选座位和投注区下注</translation>
    </message>
    <message>
        <source>Tap the amount, or confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请点选金额或确认</translation>
    </message>
    <message>
        <source>Tap the last card drawn</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请点选最后补的牌</translation>
    </message>
    <message>
        <source>That could not be done: {error}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>无法完成：{error}</translation>
    </message>
    <message>
        <source>The camera failed</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>摄像头故障</translation>
    </message>
    <message>
        <source>The chips are hard to count</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>筹码难以清点</translation>
    </message>
    <message>
        <source>The clock jumped {amount} ahead: check it. No video expires early</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>时钟前跳了{amount}，请检查。录像不会提前删除</translation>
    </message>
    <message>
        <source>The clock jumped {amount} back: check it. No video expires early</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>时钟回退了{amount}，请检查。录像不会提前删除</translation>
    </message>
    <message>
        <source>The dealer&apos;s cards showed before seat {seats} had folded or played</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{seats}号位尚未决定，庄家的牌已翻开</translation>
    </message>
    <message>
        <source>The dealer&apos;s hand was not seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未看到庄家手牌</translation>
    </message>
    <message>
        <source>The disk will be full in about {hours} hours</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>磁盘约{hours}小时后将满</translation>
    </message>
    <message>
        <source>The game can be changed only between rounds</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>只能在两局之间更换游戏</translation>
    </message>
    <message>
        <source>The hand has too many cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>手牌张数过多</translation>
    </message>
    <message>
        <source>The hand was not seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未看到手牌</translation>
    </message>
    <message>
        <source>The limits are {low} to {high}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>限红为 {low} 至 {high}</translation>
    </message>
    <message>
        <source>The open round was lost</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>进行中的牌局已丢失</translation>
    </message>
    <message>
        <source>The order of the cards was not seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未看到发牌顺序</translation>
    </message>
    <message>
        <source>The other hand is unsure</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>对方手牌不确定</translation>
    </message>
    <message>
        <source>The payout cap may apply</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>可能达到赔付上限</translation>
    </message>
    <message>
        <source>The result is not stored</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>结果尚未保存</translation>
    </message>
    <message>
        <source>The screen is not updating: {error}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>屏幕未更新：{error}</translation>
    </message>
    <message>
        <source>The spot was not seen clearly</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>未看清投注区</translation>
    </message>
    <message>
        <source>The table is closed · Tap to open it</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已关台 · 点击开台</translation>
    </message>
    <message>
        <source>The wager is above the limit</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>注码高于限红</translation>
    </message>
    <message>
        <source>The wager is below the limit</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>注码低于限红</translation>
    </message>
    <message>
        <source>The wager was removed, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>注码被收走，应赔 {due}</translation>
    </message>
    <message>
        <source>The {wager} is placed for you</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}会自动下注</translation>
    </message>
    <message>
        <source>The {wager} is the wrong size</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}金额不符</translation>
    </message>
    <message>
        <source>These bets need {amount} of play money</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>这些注码需要 {amount} 练习筹码</translation>
    </message>
    <message>
        <source>These cards have an alert</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>这手牌有警报</translation>
    </message>
    <message>
        <source>This is the first use. Choose the administrator&apos;s name and password.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>首次使用。请设置管理员的姓名和密码。</translation>
    </message>
    <message>
        <source>This table failed {count} of its acceptance checks: {checks}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>本台有{count}项验收未通过：{checks}</translation>
    </message>
    <message>
        <source>Tie</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>和</translation>
    </message>
    <message>
        <source>Tie: both have {hand}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>和局：双方均为{hand}</translation>
    </message>
    <message>
        <source>Toke</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>小费</translation>
    </message>
    <message>
        <source>Turn it over</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请翻开</translation>
    </message>
    <message>
        <source>Turn over the hands</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请开牌</translation>
    </message>
    <message>
        <source>Turn over the other hands</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>请翻开其余手牌</translation>
    </message>
    <message>
        <source>Unchanged if empty</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>留空则不变</translation>
    </message>
    <message>
        <source>Unsure</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>不确定</translation>
    </message>
    <message>
        <source>VOID</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>作废</translation>
    </message>
    <message>
        <source>Void round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>本局作废</translation>
    </message>
    <message>
        <source>Void: all wagers are returned</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>作废：退还所有注码</translation>
    </message>
    <message>
        <source>WIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赢</translation>
    </message>
    <message>
        <source>WINS</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赢</translation>
    </message>
    <message>
        <source>Wagered</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>投注额</translation>
    </message>
    <message>
        <source>Waits</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>等待</translation>
    </message>
    <message>
        <source>Which card ends it?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>顺到哪张牌？</translation>
    </message>
    <message>
        <source>Which game?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>选择游戏</translation>
    </message>
    <message>
        <source>Which hand is the dealer&apos;s?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>哪手是庄家的牌？</translation>
    </message>
    <message>
        <source>Who draws?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>谁补牌？</translation>
    </message>
    <message>
        <source>Who is dealing?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>哪位荷官当值？</translation>
    </message>
    <message>
        <source>Who wins?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>谁赢？</translation>
    </message>
    <message>
        <source>Whose hand is dead?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>哪个座位的手牌作废？</translation>
    </message>
    <message>
        <source>Wrong draw: do not pay</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>补牌错误：请勿赔付</translation>
    </message>
    <message>
        <source>You said {given}. It is {answer}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>你的答案：{given}。正确答案：{answer}</translation>
    </message>
    <message>
        <source>ace</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>A</translation>
    </message>
    <message>
        <source>after {amount} commission</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已扣佣金 {amount}</translation>
    </message>
    <message>
        <source>change people</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>管理员工</translation>
    </message>
    <message>
        <source>dead hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>作废手牌</translation>
    </message>
    <message>
        <source>due {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>应赔 {amount}</translation>
    </message>
    <message>
        <source>eight</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>8</translation>
    </message>
    <message>
        <source>five</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>5</translation>
    </message>
    <message>
        <source>four</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>4</translation>
    </message>
    <message>
        <source>jack</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>J</translation>
    </message>
    <message>
        <source>joker</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>王牌</translation>
    </message>
    <message>
        <source>king</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>K</translation>
    </message>
    <message>
        <source>less {percent}%</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>扣佣 {percent}%</translation>
    </message>
    <message>
        <source>live hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>有效手牌</translation>
    </message>
    <message>
        <source>loses</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>算输</translation>
    </message>
    <message>
        <source>natural {total}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>例牌{total}点</translation>
    </message>
    <message>
        <source>nine</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>9</translation>
    </message>
    <message>
        <source>no card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>无牌</translation>
    </message>
    <message>
        <source>off</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>关</translation>
    </message>
    <message>
        <source>on</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>开</translation>
    </message>
    <message>
        <source>pay {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赔 {amount}</translation>
    </message>
    <message>
        <source>push</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>和</translation>
    </message>
    <message>
        <source>pushes</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>算和</translation>
    </message>
    <message>
        <source>queen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Q</translation>
    </message>
    <message>
        <source>recover {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>收回 {amount}</translation>
    </message>
    <message>
        <source>return {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>退还 {amount}</translation>
    </message>
    <message>
        <source>seven</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>7</translation>
    </message>
    <message>
        <source>six</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>6</translation>
    </message>
    <message>
        <source>take</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>收</translation>
    </message>
    <message>
        <source>ten</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>10</translation>
    </message>
    <message>
        <source>the two entries differ; type them again</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>两次输入不一致，请重新输入</translation>
    </message>
    <message>
        <source>this badge is not known</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>无法识别此工卡</translation>
    </message>
    <message>
        <source>three</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>3</translation>
    </message>
    <message>
        <source>too many unknown badges: use a staff number and PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>无效刷卡次数过多：请使用工号和PIN码</translation>
    </message>
    <message>
        <source>too many wrong tries: {name} is locked out for up to {minutes} minutes</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>错误次数过多：{name}被锁定，最长{minutes}分钟</translation>
    </message>
    <message>
        <source>two</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>2</translation>
    </message>
    <message>
        <source>unsure</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>不确定</translation>
    </message>
    <message>
        <source>valid</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>有效</translation>
    </message>
    <message>
        <source>void</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>作废</translation>
    </message>
    <message>
        <source>winning with 6</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>以6点胜出</translation>
    </message>
    <message>
        <source>wins</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>算赢</translation>
    </message>
    <message>
        <source>wrong name or PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>姓名或PIN码错误</translation>
    </message>
    <message>
        <source>{alarm} · Tap to silence</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{alarm} · 点击静音</translation>
    </message>
    <message>
        <source>{amount} over</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>多赔 {amount}</translation>
    </message>
    <message>
        <source>{amount} short</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>少赔 {amount}</translation>
    </message>
    <message>
        <source>{card} appears too often</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{card} 出现次数过多</translation>
    </message>
    <message>
        <source>{count} asked: hands {hands}%, payouts {payouts}%, {seconds} s each</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>已答{count}题：牌型 {hands}%，赔付 {payouts}%，每题 {seconds} 秒</translation>
    </message>
    <message>
        <source>{count} cards are showing; a hand has {size}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>看到{count}张牌，每手应为{size}张</translation>
    </message>
    <message>
        <source>{count} days</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count}天</translation>
    </message>
    <message>
        <source>{count} minutes</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count}分钟</translation>
    </message>
    <message>
        <source>{count} of {size} cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count}/{size}张牌</translation>
    </message>
    <message>
        <source>{detail} (count not yet confirmed)</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{detail}（数量待确认）</translation>
    </message>
    <message>
        <source>{hand} draws</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}补牌</translation>
    </message>
    <message>
        <source>{hand} drew, but must stand on {value}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}补了牌，但{value}点不应补牌</translation>
    </message>
    <message>
        <source>{hand} drew, but {other} must draw first</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}补了牌，但应由{other}先补</translation>
    </message>
    <message>
        <source>{hand} must draw another card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}须再补一张牌</translation>
    </message>
    <message>
        <source>{hand}: card {number}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}：第{number}张牌</translation>
    </message>
    <message>
        <source>{hand}: which card is this?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}：这是哪张牌？</translation>
    </message>
    <message>
        <source>{high}-{low}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{high}-{low}</translation>
    </message>
    <message>
        <source>{length} to the {rank}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{length}张顺到{rank}</translation>
    </message>
    <message>
        <source>{lost} loses to {won}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{lost} 负于 {won}</translation>
    </message>
    <message>
        <source>{minimum} to {maximum}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{minimum} 至 {maximum}</translation>
    </message>
    <message>
        <source>{name}: PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{name}：PIN码</translation>
    </message>
    <message>
        <source>{new} is showing, which was not in {old}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>出现 {new}，原手牌为 {old}</translation>
    </message>
    <message>
        <source>{notice} · Tap to dismiss</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{notice} · 点击关闭</translation>
    </message>
    <message>
        <source>{paid} was put down, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>赔了 {paid}，应赔 {due}</translation>
    </message>
    <message>
        <source>{text} is not an amount</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{text} 不是有效金额</translation>
    </message>
    <message>
        <source>{wager} is {amount}; the limits are {low} to {high}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}为 {amount}，限红为 {low} 至 {high}</translation>
    </message>
    <message>
        <source>{wager} is {amount}; the rules ask for {required}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}为 {amount}，按规则应为 {required}</translation>
    </message>
    <message>
        <source>{wager} lost, and was still on its spot</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}已输，但未被收取</translation>
    </message>
    <message>
        <source>{wager} not collected</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}未收取</translation>
    </message>
    <message>
        <source>{wager} seemed to be {old} when it closed, and then {new}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}封注时似为 {old}，之后变为 {new}</translation>
    </message>
    <message>
        <source>{wager} was {old} when it closed, and then {new}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}封注时为 {old}，之后变为 {new}</translation>
    </message>
    <message>
        <source>{wager}, toke</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}，小费</translation>
    </message>
    <message>
        <source>{wager}: maximum {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}：最高 {amount}</translation>
    </message>
    <message>
        <source>{wager}: minimum {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}：最低 {amount}</translation>
    </message>
    <message>
        <source>{won} beats {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{won} 胜 {lost}</translation>
    </message>
    <message>
        <source>◀ All names</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>◀ 全部姓名</translation>
    </message>
    <message>
        <source>◀ Earlier</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>◀ 上一局</translation>
    </message>
    <message>
        <source>◀ Last round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>◀ 上一局</translation>
    </message>
</context>
</TS>
